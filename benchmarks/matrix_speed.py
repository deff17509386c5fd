"""Times a matrix of 100 and of 1,000 variants, and a repeat of each with nothing changed.
Run it after ./callcost has been built:

python3 benchmarks/matrix_speed.py [OPTIONS OF callcost run]

Each is one `run --no-gpu` in an empty build folder: it generates, builds, reads and reports.
1,000 variants should take at most 11 times as long as 100, and a repeat under 5% of the first run.
It needs about 12 minutes of processor time.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CALLCOST = os.environ.get(
    "CALLCOST", str(Path(__file__).resolve().parents[1] / "out/program/callcost")
)
BOUNDARIES = 5  # of the experiment that `callcost new` writes
REPEATS = 5


def write_sweep(folder: Path, variants: int) -> None:
    """All in one workload, which is the worst case for whatever looks a row up."""
    subprocess.run([CALLCOST, "new", folder], check=True, capture_output=True)
    flags = [f'f{value} = ["-DSWEEP={value}"]' for value in range(1, variants // BOUNDARIES)]
    with (folder / "experiment.toml").open("a") as file:
        print("\n[workloads.drag.axes.flags]", *flags, sep="\n", file=file)


def seconds_of_run(folder: Path, variants: int) -> float:
    command = [CALLCOST, "run", "sweep", "--no-gpu", "--build-dir=build", "--json=result.json"]
    started = time.perf_counter()
    subprocess.run([*command, *sys.argv[1:]], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - started
    rows = json.loads((folder / "result.json").read_text())["variants"]
    if sum(row["registers"] is not None for row in rows) != variants:
        sys.exit(f"the result does not have {variants} built variants")
    return seconds


def measure(variants: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as name:
        write_sweep(Path(name, "sweep"), variants)
        first, *repeats = [seconds_of_run(Path(name), variants) for _ in range(1 + REPEATS)]
    return first, statistics.median(repeats)


def main() -> int:
    measure(2 * BOUNDARIES)  # so that the smaller matrix does not pay for cold caches
    times = {variants: measure(variants) for variants in (100, 1000)}
    print(f"{len(os.sched_getaffinity(0))} cores; a repeat is the median of {REPEATS}")
    for variants, (first, repeat) in times.items():
        print(
            f"{variants:,} variants: {first:.2f} s, and a repeat {repeat:.3f} s, "
            f"{repeat / first:.1%} of that (target 5%)"
        )
    growth = times[1000][0] / times[100][0]
    print(f"1,000 against 100: {growth:.2f} times (target 11)")
    return int(growth > 11 or any(repeat >= 0.05 * first for first, repeat in times.values()))


if __name__ == "__main__":
    sys.exit(main())
