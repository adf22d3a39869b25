"""Run the named benchmarks, or all of them, and print Markdown tables."""

import os
import sys
from importlib import import_module
from pathlib import Path

for library in ("OPENBLAS", "OMP", "MKL", "NUMBA"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
here = Path(__file__).parent
sys.path.append(str(here.parent / "tests"))

for name in sys.argv[1:] or sorted(path.stem.removeprefix("bench_") for path in here.glob("bench_*.py")):
    module = import_module(f"bench_{name}")
    print(f"\n## {module.__doc__.splitlines()[0]}", flush=True)
    module.main()
