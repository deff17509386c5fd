"""Says whether an interval holds what another run finds. Run it on a GPU:

python3 benchmarks/repeatability.py [--runs N] [--keep DIR] [OPTIONS OF callcost run]

It makes one run to build and then N timed ones, and compares every two of those. Of the variants
whose code or launch differs from their baseline's, at most 1 should have 95% intervals that do not
overlap, and a run should take at most 20 s.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CALLCOST = os.environ.get("CALLCOST", str(Path(__file__).resolve().parents[1] / "callcost"))
MOST_APART = 1
MOST_SECONDS = 20

Intervals = dict[str, tuple[float, float]]


def intervals_in(result: Path) -> Intervals:
    rows = json.loads(result.read_text())["variants"]
    code = {row["variant"]: (row["code_hash"], row["block"], row["grid"]) for row in rows}
    return {
        row["variant"]: (row["ratio"]["low"], row["ratio"]["high"])
        for row in rows
        if row["ratio"] and code[row["variant"]] != code[row["baseline"]]
    }


def apart(first: Intervals, second: Intervals) -> list[str]:
    return [
        name
        for name, (low, high) in first.items()
        if low > second[name][1] or high < second[name][0]
    ]


def seconds_of_run(options: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run([CALLCOST, "run", *options], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("--runs", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder for the results")
    arguments, options = parser.parse_known_args()
    if arguments.runs < 2:
        parser.error("a comparison takes at least 2 runs")
    seconds_of_run(options)
    with tempfile.TemporaryDirectory() as scratch:
        results = [Path(arguments.keep or scratch, f"run-{n}.json") for n in range(arguments.runs)]
        seconds = [seconds_of_run([*options, f"--json={result}"]) for result in results]
        runs = [intervals_in(result) for result in results]
    if not runs[0]:
        sys.exit("no variant with code of its own was timed")
    misses = [apart(first, second) for first, second in itertools.combinations(runs, 2)]
    for pair, names in zip(itertools.combinations(range(len(runs)), 2), misses, strict=True):
        print(f"runs {pair}: {len(names)} of {len(runs[0])} do not overlap", *names)
    print(f"a run took {min(seconds):.1f} to {max(seconds):.1f} s (target {MOST_SECONDS})")
    return int(max(map(len, misses)) > MOST_APART or max(seconds) > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
