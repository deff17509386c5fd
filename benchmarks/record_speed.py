"""Times a build with and without `callcost record`. Run it in the project to build:

python3 benchmarks/record_speed.py COMMAND...

COMMAND must build everything each time, as `make -B` does. Recording should add at most 5%.
"""

import statistics
import subprocess
import sys
import tempfile
import time

from audit_speed import CALLCOST, children_seconds

PAIRS = 5


def cost_of(command: list[str]) -> tuple[float, float]:
    started, used = time.perf_counter(), children_seconds()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started, children_seconds() - used


def main() -> int:
    build = sys.argv[1:]
    plain, recorded = [], []
    with tempfile.TemporaryDirectory() as folder:
        record = [str(CALLCOST), "record", "--output", f"{folder}/build.json", "--", *build]
        for _ in range(PAIRS):
            plain.append(cost_of(build))
            recorded.append(cost_of(record))
    ratios = []
    for index, name in enumerate(("wall", "processor")):
        before, after = (
            statistics.median(run[index] for run in runs) for runs in (plain, recorded)
        )
        ratios.append(after / before)
        print(
            f"{name}: {before:.2f} s, recorded {after:.2f} s, ratio {ratios[-1]:.3f} (target 1.05)"
        )
    return int(max(ratios) > 1.05)


if __name__ == "__main__":
    sys.exit(main())
