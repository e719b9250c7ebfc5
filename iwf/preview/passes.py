"""What lets a paired browser through a relay. It opens one run of one preview, and nothing else."""

from ..access.keys import same
from ..errors import forbidden
from ..web.site import Site
from .service import Previews, Run


def pass_for(site: Site, task_id: str, run: Run, device: str) -> str:
    return f"{task_id}.{device}.{site.keys.derive(f'{run.marker} {device}')}"


def read_pass(site: Site, given: str) -> tuple[Run, str]:
    """The run that it opens, and the device that it was made for."""
    task_id, device, *_ = [*given.split("."), ""]
    run = site.engine.service(Previews).runs.get(task_id) if site.engine else None
    genuine = run and same(given, pass_for(site, task_id, run, device))
    if not (run and run.running and genuine and device in site.roster.devices):
        raise forbidden(
            "This preview is not open to you, or has stopped.", "Open it from iwf's page."
        )
    return run, device
