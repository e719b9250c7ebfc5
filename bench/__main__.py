"""python -m bench [NAME...] runs every `bench/measure_NAME.py`, or the named ones."""

import sys
from importlib import import_module
from pathlib import Path

available = sorted(p.stem.removeprefix("measure_") for p in Path(__file__).parent.glob("measure_*"))
for name in sys.argv[1:] or available:
    if name not in available:
        sys.exit(f"There is no measure {name!r}. Choose from: {', '.join(available)}")
    for label, figure in import_module(f"bench.measure_{name}").measure():
        print(f"{label:<72} {figure}", flush=True)
