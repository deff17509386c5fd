"""Real builds of tests/fixtures/calls, each made once for all the tests of a file."""

import atexit
import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from support import FIXTURES, NVCC, CliTest, toolkit_folder

SOURCES = FIXTURES / "calls"
FOLDER = Path(tempfile.mkdtemp(prefix="callcost-builds-"))
atexit.register(shutil.rmtree, FOLDER)


def tool(*arguments, cwd=FOLDER):
    """Returns all that the tool printed."""
    done = subprocess.run(
        list(map(str, arguments)),
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


@cache
def build(boundary, arch="sm_90", *flags):
    """Returns a cubin. Its log lies beside it, and so do the units that were linked into it."""
    folder = Path(tempfile.mkdtemp(dir=FOLDER))
    cubin = folder / f"{boundary}.cubin"
    nvcc = [NVCC, f"-arch={arch}", "-Xptxas=-v", *flags]
    nvlink = [toolkit_folder() / "bin/nvlink", f"-arch={arch}", "-v", "-o", cubin]
    if boundary == "whole":
        log = tool(*nvcc, "-cubin", SOURCES / "kernels.cu", "-o", cubin)
    else:
        form = ["-dlto", "-ltoir"] if boundary == "lto" else ["-cubin"]
        units = [folder / f"{name}.{form[-1][1:]}" for name in ("kernels", "heavy")]
        log = "".join(
            tool(
                *nvcc,
                "-rdc=true",
                "-DCALLEE_ELSEWHERE",
                *form,
                SOURCES / f"{unit.stem}.cu",
                "-o",
                unit,
            )
            for unit in units
        )
        if boundary == "lto":
            # NVIDIA's wheels do not put libnvvm where nvlink looks for it.
            (folder / "lib64").mkdir()
            library = next(toolkit_folder().glob("nvvm/lib64/libnvvm.so*"), None)
            (folder / "lib64/libnvvm.so").symlink_to(
                library or next(toolkit_folder().glob("lib/libnvvm.so*"))
            )
            nvlink += ["-dlto", "-Xptxas=-v", f"-nvvmpath={folder}"]
        log += tool(*nvlink, *units)
    cubin.with_suffix(".log").write_text(log)
    return cubin


# A function's body that keeps about 2N values live, from `p` and `n`, and leaves its result in `s`.
WIDE = """float a[N];
  _Pragma("unroll") for (int i = 0; i < N; ++i) a[i] = p[i + threadIdx.x];
  _Pragma("unroll 1") for (int round = 0; round < n; ++round)
    _Pragma("unroll") for (int i = 0; i < N; ++i) a[i] = a[i] * a[(i + 5) % N] + a[(i + 11) % N];
  float s = 0;
  _Pragma("unroll") for (int i = 0; i < N; ++i) s += a[i];
"""


class CompilingTest(CliTest):
    """The base of tests that compile a few lines of their own."""

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)

    def nvcc(self, *arguments, log=None, arch="-arch=sm_90"):
        """Appends all that it prints to `log`. Only a build with a log may fail."""
        done = subprocess.run(
            [NVCC, arch, *arguments], cwd=self.folder, capture_output=True, text=True
        )
        if log is None:
            self.assertEqual(done.returncode, 0, done.stderr)
        else:
            with (self.folder / log).open("a") as file:
                file.write(done.stdout + done.stderr)

    def gate(self, limit, *inputs, expect, name="*"):
        """All that `inspect --budget` prints."""
        self.write("budget.toml", f'[[kernel]]\nname = "{name}"\n{limit}\n')
        done = self.callcost("inspect", *inputs, "--budget", "budget.toml", expect=expect)
        return " ".join((done.stdout + done.stderr).split())


def by_name(result):
    """The kernels by their names without namespace or arguments."""
    return {
        re.search(r"(\w+)\((?!anon)", kernel["name"])[1]: kernel for kernel in result["kernels"]
    }


def line_of(comment):
    lines = (SOURCES / "kernels.cu").read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))
