"""Finds the programs that the build needs, and installs the missing ones from PyPI."""

import importlib.util
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass

from common import TOOLS, SetupError, attempt, last_line, say
from locate import (
    Release,
    best_nvcc,
    every_nvcc,
    find,
    find_in,
    is_usable,
    newest_major,
    release_of,
    toolkit_folder,
)

VENV = TOOLS / "python"
WHEEL_TOOLKIT = TOOLS / "cuda"
COMPILER_RELEASE = "13.0"
FIRST_READER_WHEELS = (13, 2)
COMPILER_WHEELS = (
    "nvidia-cuda-nvcc",
    "nvidia-cuda-crt",
    "nvidia-cuda-cccl",
    "nvidia-cuda-cupti",
    "nvidia-cuda-runtime",
    "nvidia-nvvm",
    "nvidia-nvjitlink",
)
# PyPI has no nvcc of CUDA 12. Every driver of CUDA 12 runs the machine code of its last release.
CONDA_TOOLKIT = TOOLS / "cuda-conda"
CONDA_RELEASE = "12.9"
CONDA_PACKAGES = (
    "cuda-nvcc-tools",
    "cuda-nvcc-impl",
    "cuda-cuobjdump",
    "cuda-nvdisasm",
    "cuda-cupti-dev",
    "libnvjitlink-dev",
)
OLDEST_GPU_OF_CUDA_13 = 7.5


@dataclass
class Programs:
    python: str
    meson: str
    ninja: str
    nvcc: str
    cuobjdump: str
    nvdisasm: str


def install(requirements: list[str]) -> None:
    say(f"installing into {TOOLS.name}/: {', '.join(requirements)}")
    python = VENV / "bin" / "python"
    if not attempt(python, "-m", "pip", "--version")[0]:
        made, output = attempt(sys.executable, "-m", "venv", "--clear", VENV)
        if not made:
            raise SetupError(
                f"Python cannot make a virtual environment ({last_line(output)}).\n"
                "Install it with: sudo apt-get install python3-venv"
            )
    command = [str(python), "-m", "pip", "install", *requirements]
    installed, output = attempt(*command)
    if not installed:
        raise SetupError(
            f"cannot install {', '.join(requirements)} ({last_line(output)}).\n"
            f"With PyPI in reach, install with: {shlex.join(command)}"
        )
    for toolkit in VENV.glob("lib/python*/site-packages/nvidia/cu13"):
        WHEEL_TOOLKIT.unlink(missing_ok=True)
        WHEEL_TOOLKIT.symlink_to(toolkit.relative_to(TOOLS))


def newest_for_this_machine(driver: Release | None) -> int | None:
    """The last CUDA whose code both the driver and a GPU here can run."""
    listed, output = attempt("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader")
    gpus = [float(each) for each in re.findall(r"^\d+\.\d+$", output, re.MULTILINE) if listed]
    newest = newest_major(driver)
    return 12 if newest and gpus and max(gpus) < OLDEST_GPU_OF_CUDA_13 else newest


def fetch_cuda_12() -> None:
    """A failure is only reported, since CUDA 13 still gives the static figures."""
    conda = next(filter(None, map(find, ("micromamba", "mamba", "conda"))), None)
    cause = "none of micromamba, mamba and conda is on PATH"
    if conda:
        say(f"installing into {TOOLS.name}/: CUDA {CONDA_RELEASE}, from conda-forge")
        shutil.rmtree(CONDA_TOOLKIT, ignore_errors=True)
        place = ["--prefix", str(CONDA_TOOLKIT), "--override-channels", "--channel", "conda-forge"]
        packages = [f"{package}={CONDA_RELEASE}" for package in CONDA_PACKAGES]
        installed, output = attempt(conda, "create", "--yes", *place, *packages)
        if installed:
            return
        shutil.rmtree(CONDA_TOOLKIT, ignore_errors=True)
        cause = last_line(output)
    say(
        f"this driver or GPU needs a toolkit of CUDA 12, and none can be fetched ({cause}).\n"
        "Nothing will run on the GPU until the nvcc of one is on PATH, or CUDA_HOME names it."
    )


def choose_nvcc(newest: int | None) -> str | None:
    nvcc = best_nvcc(every_nvcc(WHEEL_TOOLKIT / "bin", CONDA_TOOLKIT / "bin"), newest)
    return nvcc if nvcc and is_usable(nvcc, newest=None) else None


def reader_release(nvcc: str | None) -> str:
    """A disassembler cannot read what a newer compiler wrote."""
    compiler = (release_of(nvcc) if nvcc else None) or (0, 0)
    return ".".join(map(str, max(compiler, FIRST_READER_WHEELS)))


def find_reader(name: str, nvcc: str | None) -> str | None:
    """The toolkit's own, or else one that is no older, as an old toolkit's on PATH would be."""
    if nvcc and (own := find_in(name, toolkit_folder(nvcc))):
        return own
    compiler = (release_of(nvcc) if nvcc else None) or FIRST_READER_WHEELS
    found = (find_in(name, folder) for folder in [*os.get_exec_path(), str(WHEEL_TOOLKIT / "bin")])
    return next(
        (each for each in found if each and (release_of(each) or compiler) >= compiler), None
    )


def search(newest: int | None = None) -> dict[str, str | None]:
    venv_python = VENV / "bin" / "python"
    python = None
    if importlib.util.find_spec("jinja2"):
        python = sys.executable
    elif attempt(venv_python, "-c", "import jinja2")[0]:
        python = str(venv_python)

    def recent(meson: str | None) -> str | None:
        version = meson and re.match(r"[1-9]\d*\.", attempt(meson, "--version")[1])
        return meson if version else None

    nvcc = choose_nvcc(newest)
    return {
        "python": python,
        "meson": recent(find("meson")) or recent(str(VENV / "bin" / "meson")),
        "ninja": find("ninja", VENV / "bin"),
        "nvcc": nvcc,
        **{name: find_reader(name, nvcc) for name in ("cuobjdump", "nvdisasm")},
    }


def provide_programs(driver: Release | None) -> Programs:
    if not importlib.util.find_spec("tomllib"):
        raise SetupError(
            f"python3 is {sys.version.split()[0]}, and callcost needs 3.11 or newer.\n"
            "Install it with: sudo apt-get install python3.11, and put it first on PATH as python3"
        )
    if not find("g++"):
        raise SetupError("nvcc needs g++.\nInstall it with: sudo apt-get install g++")
    newest = newest_for_this_machine(driver)
    if newest == 12 and not ((nvcc := choose_nvcc(newest)) and is_usable(nvcc, newest)):
        fetch_cuda_12()
    found = search(newest)
    if not all(found.values()):
        release = reader_release(found["nvcc"])
        wheels = {
            "python": ["jinja2"],
            "meson": ["meson>=1.0"],
            "ninja": ["ninja"],
            "nvcc": [f"{wheel}=={COMPILER_RELEASE}.*" for wheel in COMPILER_WHEELS],
            "cuobjdump": [f"nvidia-cuda-cuobjdump=={release}.*"],
            "nvdisasm": [f"nvidia-cuda-nvdisasm=={release}.*"],
        }
        install([wheel for name, path in found.items() if not path for wheel in wheels[name]])
        found = search(newest)
    if missing := [name for name, path in found.items() if not path]:
        raise SetupError(
            f"{', '.join(missing)} did not work after installing.\n"
            f"Start afresh with: rm -r {shlex.quote(str(TOOLS))}"
        )
    if (first := find("nvcc")) and first != found["nvcc"]:
        cause = "too new for this driver or GPU" if is_usable(first, None) else "older than CUDA 12"
        say(f"using {found['nvcc']}, since {first} is {cause}")
    return Programs(**{name: str(path) for name, path in found.items()})
