"""python -m bench [NAME...] runs the named `bench/measure_NAME.py`, or all but the slow ones."""

import sys
import time
from importlib import import_module
from pathlib import Path

available = sorted(p.stem.removeprefix("measure_") for p in Path(__file__).parent.glob("measure_*"))
if unknown := set(named := sys.argv[1:]) - set(available):
    sys.exit(f"There is no measure {min(unknown)!r}. Choose from: {', '.join(available)}")
for name in named or available:
    group, start = import_module(f"bench.measure_{name}"), time.monotonic()
    if named or not getattr(group, "SLOW", False):
        for label, figure in group.measure():
            print(f"{label:<72} {figure}", flush=True)
        print(f"({name} took {time.monotonic() - start:.0f} s)", file=sys.stderr)
