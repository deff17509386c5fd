"""Times a first and a second audit or search of a build. Run it after ./callcost has been built:

python3 benchmarks/audit_speed.py audit|tune BUILD [OPTIONS OF THAT COMMAND]

An audit should take at most 1.2 times what its compilers take, and a search 1.3 times. A second one
should take a tenth of the first. The first ratio is also given in processor time, where running in
parallel hides nothing.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CALLCOST = Path(__file__).resolve().parents[1] / "out" / "program" / "callcost"
TARGETS = {"audit": 1.2, "tune": 1.3}


@dataclass
class Cost:
    wall_seconds: float
    processor_seconds: float
    compiler_seconds: float
    trials: int


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of(folder: str) -> Cost:
    command = [str(CALLCOST), sys.argv[1], "--build-dir", folder, "--json", "-", *sys.argv[2:]]
    started, used = time.perf_counter(), children_seconds()
    result = json.loads(subprocess.check_output(command))
    wall, processor = time.perf_counter() - started, children_seconds() - used
    return Cost(wall, processor, result["compiler_seconds"], len(result["builds"]) - 1)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        first, second = cost_of(folder), cost_of(folder)
    print(f"compilers: {first.compiler_seconds:.1f} s of processor time")
    print(f"builds beside as-built: {first.trials}")
    most = TARGETS[sys.argv[1]]
    rows = [
        ("first, wall", first.wall_seconds, first.compiler_seconds, most),
        ("first, processor", first.processor_seconds, first.compiler_seconds, most),
        ("second, wall", second.wall_seconds, first.wall_seconds, 0.1),
    ]
    for name, seconds, reference, target in rows:
        print(f"{name}: {seconds:.2f} s, ratio {seconds / reference:.3f} (target {target})")
    return int(any(seconds > target * reference for _, seconds, reference, target in rows))


if __name__ == "__main__":
    sys.exit(main())
