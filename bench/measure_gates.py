"""What the hooks add to a tool call of Claude Code, and what the gates take on a large diff."""

import json
import subprocess

from tests.support.projects import SCHEMA, WORKERS, set_up

from .rig import median_seconds, rig

_CODE = 'export const total = (order) => order.lines.length; // see "https://example.com"\n'


def measure():
    with rig(files=1000) as (iwf, repo):
        set_up(iwf, repo, stack=WORKERS, schema=SCHEMA, quality={"test_command": "true"})
        took = median_seconds(lambda: iwf.client.team.init(workspace=repo.path, dry_run=True))
        yield "team init, dry run", f"{took * 1000:.0f} ms"

        def hook(name, runs=15, **event):
            given = json.dumps({"cwd": str(repo.path), "session_id": "s", **event}).encode()
            argv = ["sh", ".claude/hooks/iwf", "hook", name]
            options = {"cwd": repo.path, "env": iwf.env, "capture_output": True, "check": True}
            return 1000 * median_seconds(lambda: subprocess.run(argv, input=given, **options), runs)

        yield "Metrics hook, which no call waits for", f"{hook('metrics', tool_name='Read'):.0f} ms"
        for lines in (100, 10_000):
            took = hook(
                "write-guard", tool_input={"file_path": "src/a.ts", "content": _CODE * lines}
            )
            yield f"Write guard on a write of {lines:,} lines", f"{took:.0f} ms"
        yield "Hook at a turn's start, 1,000 files", f"{hook('begin', 5):.0f} ms"
        yield "Hook at the end of a turn that changed nothing", f"{hook('stop', 5):.0f} ms"
        for count in (10, 2000):
            repo.write({f"src/file{n}.ts": f"// {n}\n{_CODE * 50}" for n in range(count)})
            yield (
                f"Stop gate on {count:,} new files, without the tests' time",
                f"{hook('stop', 3):.0f} ms",
            )
