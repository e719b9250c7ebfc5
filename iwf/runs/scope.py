"""The values of {{names}} for one step."""

from ..api.operation import MAX_TEXT_BYTES
from ..errors import invalid, too_large
from ..workflows.templates import render
from .records import LiveRun

# The format's own words for these.
_STATUS = {"done": "succeeded", "todo": "pending", "active": "running"}


class Scope:
    def __init__(self, run: LiveRun, item: str | None = None, index: int = 0) -> None:
        self._run = run
        self._values = {
            "run.id": run.record.id,
            "run.name": run.record.name,
            "workflow.name": run.record.workflow,
        }
        if item is not None:
            self._values |= {"item": item, "index": str(index)}
        self._size = 0
        self.unknown: list[str] = []
        self.quoted: set[str] = set()
        """The steps whose outputs were used."""

    def __call__(self, name: str) -> str:
        value = self._find(name)
        if value is None:
            self.unknown.append(name)
            return ""
        self._size += len(value)
        if self._size > MAX_TEXT_BYTES:
            raise too_large("The rendered text", MAX_TEXT_BYTES, "Pass long outputs as files.")
        return value

    def render(self, template: str) -> str:
        return render(template, self)

    def render_path(self, template: str) -> str:
        """An empty value in a path would put the agent in the wrong folder."""
        known = len(self.unknown)
        path = self.render(template)
        if names := self.unknown[known:]:
            raise invalid(f"workDir uses {{{{{names[0]}}}}}, which is unknown.", "Correct it.")
        return path

    @property
    def warnings(self) -> list[str]:
        return [f"{{{{{name}}}}} is unknown, and was left empty." for name in self.unknown]

    def _find(self, name: str) -> str | None:
        match name.split("."):
            case ["inputs", key]:
                return self._run.order.inputs.get(key)
            case ["steps", key, "output"] if key in self._run.steps:
                self.quoted.add(key)
                return self._run.steps[key].output
            case ["steps", key, "status"] if key in self._run.steps:
                phase = self._run.steps[key].phase
                return _STATUS.get(phase, phase)
        return self._values.get(name)
