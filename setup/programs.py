"""Finds the programs that the build needs, and installs the missing ones from PyPI."""

import importlib.util
import re
import shlex
import shutil
import sys
from dataclasses import dataclass

from common import TOOLS, SetupError, attempt, last_line, say
from locate import find, find_nvcc, toolkit_folder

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


def reader_release(nvcc: str | None) -> str:
    """A disassembler cannot read what a newer compiler wrote."""
    release = nvcc and re.search(r"release (\d+)\.(\d+)", attempt(nvcc, "--version")[1])
    compiler = (int(release[1]), int(release[2])) if release else (0, 0)
    return ".".join(map(str, max(compiler, FIRST_READER_WHEELS)))


def search() -> dict[str, str | None]:
    venv_python = VENV / "bin" / "python"
    python = None
    if importlib.util.find_spec("jinja2"):
        python = sys.executable
    elif attempt(venv_python, "-c", "import jinja2")[0]:
        python = str(venv_python)

    def recent(meson: str | None) -> str | None:
        version = meson and re.match(r"[1-9]\d*\.", attempt(meson, "--version")[1])
        return meson if version else None

    nvcc = find_nvcc(WHEEL_TOOLKIT / "bin")
    beside_nvcc = str(toolkit_folder(nvcc)) if nvcc else ""
    return {
        "python": python,
        "meson": recent(find("meson")) or recent(str(VENV / "bin" / "meson")),
        "ninja": find("ninja", VENV / "bin"),
        "nvcc": nvcc,
        **{
            name: shutil.which(name, path=beside_nvcc) or find(name, WHEEL_TOOLKIT / "bin")
            for name in ("cuobjdump", "nvdisasm")
        },
    }


def provide_programs() -> Programs:
    if not importlib.util.find_spec("tomllib"):
        raise SetupError(
            f"python3 is {sys.version.split()[0]}, and callcost needs 3.11 or newer.\n"
            "Install it with: sudo apt-get install python3.11, and put it first on PATH as python3"
        )
    if not find("g++"):
        raise SetupError("nvcc needs g++.\nInstall it with: sudo apt-get install g++")
    found = search()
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
        found = search()
    if missing := [name for name, path in found.items() if not path]:
        raise SetupError(
            f"{', '.join(missing)} did not work after installing.\n"
            f"Start afresh with: rm -r {shlex.quote(str(TOOLS))}"
        )
    return Programs(**{name: str(path) for name, path in found.items()})
