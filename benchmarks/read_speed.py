"""Times `callcost inspect` beside grep and the toolkit. Run it after ./callcost has been built:

python3 benchmarks/read_speed.py [--library /usr/local/cuda/lib64/libcurand.so]
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "out" / "program"
CALLCOST = str(BUILD / "callcost")
ROUNDS = 7
KERNELS = 50_000
FUNCTIONS = 2_000
LOG_BYTES = 400_000_000

# What a verbose CMake build prints around its reports.
COMMAND = (
    "/usr/local/cuda/bin/nvcc -forward-unknown-to-host-compiler -DNDEBUG -DUSE_CUDA "
    + " ".join(f"-I/src/third_party/library{n}/include" for n in range(12))
    + " -O3 -std=c++17 -arch=sm_90 -Xptxas=-v -MD -MT unit.o -x cu -c /src/unit.cu -o unit.cu.o\n"
)
NOISE = (
    '/src/include/tile.cuh(21): warning #177-D: variable "lane" was declared but never referenced\n'
    "      const int lane = threadIdx.x % 32;\n"
    "                ^\n"
    '          detected during instantiation of function "void tile<T, N>(T *) [with T=float]"\n'
    "[ 42%] Building CUDA object src/CMakeFiles/kernels.dir/unit.cu.o\n"
)


@dataclass
class Cost:
    seconds: float
    peak_mb: float


def write_log(path: Path, kernels: int, size: int) -> None:
    with path.open("w") as log:
        for n in range(kernels):
            name = f"_ZN4gemm6detail11tile_kernelIfLi{n}ELi128ENS_8RowMajorEEEvPKT_PS3_iii"
            record = (
                f"{COMMAND}ptxas info    : 0 bytes gmem\n"
                f"ptxas info    : Compiling entry function '{name}' for 'sm_90'\n"
                f"ptxas info    : Function properties for {name}\n"
                f"    {n % 64} bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
                f"ptxas info    : Used {16 + n % 200} registers, used 1 barriers, 4096 bytes smem\n"
                "ptxas info    : Compile time = 31.220 ms\n"
            )
            log.write(record + NOISE * round((size / kernels - len(record)) / len(NOISE)))


def run_once(command: list[str]) -> Cost:
    # To a file, since grep stops at the first match when it writes to /dev/null.
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"{command} exited with {child.returncode}")
        return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def measure(commands: dict[str, list[str]]) -> list[Cost]:
    """Medians of interleaved rounds."""
    rounds = [[run_once(command) for command in commands.values()] for _ in range(ROUNDS)]
    costs = []
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        cost = Cost(
            statistics.median(run.seconds for run in runs), max(run.peak_mb for run in runs)
        )
        print(f"{name:44} {cost.seconds:6.3f} s {cost.peak_mb:6.0f} MB")
        costs.append(cost)
    return costs


def within(name: str, ratio: float, target: float) -> bool:
    print(f"{name:44} {ratio:6.2f} x, target {target:g}: {'met' if ratio <= target else 'MISSED'}")
    return ratio <= target


def time_logs(folder: Path) -> list[bool]:
    logs = {
        "full": (KERNELS, LOG_BYTES),
        "tenth": (KERNELS // 10, LOG_BYTES // 10),
        "sparse": (KERNELS // 10, LOG_BYTES),
    }
    for name, (kernels, size) in logs.items():
        write_log(folder / name, kernels, size)
    grep, full, as_json, tenth, sparse = measure(
        {
            "grep -c ptxas, 400 MB": ["grep", "-c", "ptxas", str(folder / "full")],
            "inspect, 400 MB, 50,000 kernels": [CALLCOST, "inspect", str(folder / "full")],
            "the same with --json -": [CALLCOST, "inspect", str(folder / "full"), "--json", "-"],
            "inspect, 40 MB, 5,000 kernels": [CALLCOST, "inspect", str(folder / "tenth")],
            "inspect, 400 MB, 5,000 kernels": [CALLCOST, "inspect", str(folder / "sparse")],
        }
    )
    return [
        within("time against grep", full.seconds / grep.seconds, 20),
        within("time against grep, with --json", as_json.seconds / grep.seconds, 20),
        within("time against a tenth", full.seconds / tenth.seconds, 12),
        within("memory for ten times the log, same kernels", sparse.peak_mb / tenth.peak_mb, 1.1),
    ]


def tool(name: str) -> str:
    paths = (BUILD / "analysis" / "installation_paths.hpp").read_text()
    return str(re.findall(f'CALLCOST_{name.upper()} "(.*)"', paths)[0])


def write_unit(path: Path) -> None:
    """Each function is inlined into the next, in chains of 20 that one kernel calls."""
    lines = []
    for n in range(FUNCTIONS):
        inner = f"f{n - 1}(x)" if n % 20 else "x"
        lines.append(
            f"__device__ float f{n}(float x) {{ x = {inner}; return __sinf(x) * x + {n}; }}"
        )
    calls = "".join(f"  x = f{n}(x);\n" for n in range(19, FUNCTIONS, 20))
    lines.append(f"__global__ void k(float* p) {{\n  float x = *p;\n{calls}  *p = x;\n}}\n")
    path.write_text("\n".join(lines))


def time_inlined(folder: Path) -> list[bool]:
    source, cubin = folder / "many.cu", str(folder / "many.cubin")
    write_unit(source)
    compile_it = [tool("nvcc"), "-arch=sm_90", "-lineinfo", "-cubin", str(source), "-o", cubin]
    subprocess.run(compile_it, check=True)
    peer, own = measure(
        {
            "nvdisasm -gi -plr, 2,000 functions": [tool("nvdisasm"), "-gi", "-plr", cubin],
            "inspect --inlined": [CALLCOST, "inspect", cubin, "--inlined"],
        }
    )
    return [within("time against nvdisasm", own.seconds / peer.seconds, 1.5)]


def time_library(library: str) -> list[bool]:
    peer, own = measure(
        {
            "cuobjdump -res-usage": [tool("cuobjdump"), "-res-usage", library],
            "inspect --json -": [CALLCOST, "inspect", library, "--json", "-"],
        }
    )
    return [within("time against cuobjdump", own.seconds / peer.seconds, 1.5)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", default="/usr/local/cuda/lib64/libcurand.so")
    results = time_library(parser.parse_args().library)
    with tempfile.TemporaryDirectory() as scratch:
        results += time_inlined(Path(scratch)) + time_logs(Path(scratch))
    sys.exit(0 if all(results) else 1)
