"""Finds programs: for the launchers, and for an installed wheel, whose `callcost` runs main().

pip installs this as callcost.setup.locate, so it imports none of its neighbours.
"""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zlib
from pathlib import Path

Release = tuple[int, int]
# For toolkits and drivers alike. analysis/model/cuda_release.hpp has it too.
OLDEST_CUDA = (12, 0)
INSTALL_FOLDER = Path("/usr/local")


def find(name: str, *folders: Path) -> str | None:
    """The program on PATH, or else in one of the folders."""
    return find_in(name, *os.get_exec_path(), *folders)


def find_in(name: str, *folders: str | Path) -> str | None:
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found and os.path.abspath(found)


def release_of(program: str) -> Release | None:
    """Of nvcc, cuobjdump or nvdisasm."""
    try:
        said = subprocess.run([program, "--version"], capture_output=True).stdout
    except OSError:
        return None
    release = re.search(rb"release (\d+)\.(\d+)", said)
    return (int(release[1]), int(release[2])) if release else None


def driver_release() -> Release | None:
    """The newest CUDA that the driver knows. Asking for it does not start a GPU."""
    number = ctypes.c_int()
    try:
        failure = ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(number))
    except (OSError, AttributeError):
        return None
    return None if failure else (number.value // 1000, number.value % 1000 // 10)


def newest_major(driver: Release | None) -> int | None:
    """The last CUDA whose code the driver runs. One that is too old sets no limit."""
    return driver[0] if driver and driver >= OLDEST_CUDA else None


def is_usable(nvcc: str, newest: int | None) -> bool:
    release = release_of(nvcc)
    # What does not answer is kept, so that the program says what is wrong with it.
    return not release or (release >= OLDEST_CUDA and release[0] <= (newest or release[0]))


def every_nvcc(*last_resorts: Path) -> list[str]:
    """In the order of preference."""
    home = Path(os.environ.get("CUDA_HOME") or INSTALL_FOLDER / "cuda")
    versioned = sorted(
        INSTALL_FOLDER.glob("cuda-*/bin"),
        key=lambda folder: [int(number) for number in re.findall(r"\d+", folder.parent.name)],
        reverse=True,
    )
    folders = [*os.get_exec_path(), home / "bin", INSTALL_FOLDER / "cuda/bin", *versioned]
    by_file: dict[str, str] = {}
    for folder in (*folders, *last_resorts):
        if nvcc := find_in("nvcc", str(folder)):
            by_file.setdefault(os.path.realpath(nvcc), nvcc)
    return list(by_file.values())


def best_nvcc(found: list[str], newest: int | None) -> str | None:
    """The first that is neither too old nor later than CUDA `newest`. Failing that, one that gives
    static figures; and then any, so that an error can name it."""
    usable = (nvcc for limit in (newest, None) for nvcc in found if is_usable(nvcc, limit))
    return next(usable, found[0] if found else None)


def toolkit_folder(nvcc: str) -> Path:
    """The folder of nvlink, and so of any cuobjdump and nvdisasm of that toolkit.

    The nvcc on PATH is often a wrapper script, and Debian's real one is apart from the rest.
    """
    plan = subprocess.run([nvcc, "--dryrun", "-E", "-x", "cu", os.devnull], capture_output=True)
    settings = dict(re.findall(r"^#\$ (\w+)=(.*)$", os.fsdecode(plan.stderr), re.MULTILINE))
    here = settings.get("_HERE_", os.path.dirname(nvcc))
    nvlink = find_in("nvlink", here, settings.get("PATH", here))
    return Path(nvlink).parent if nvlink else Path(here)


def cache_folder(package: Path) -> Path:
    """Each install has its own: a build folder names the files and the programs that made it."""
    home = Path(os.environ.get("XDG_CACHE_HOME", ""))
    home = home if home.is_absolute() else Path.home() / ".cache"
    # The record holds a hash of every file, so it tells two builds of one version apart.
    records = sorted(package.parent.glob("callcost-*.dist-info/RECORD"))
    identity = b"".join([bytes(package), *map(Path.read_bytes, records)])
    return home / "callcost" / f"{zlib.crc32(identity):08x}"


def main() -> None:
    """Prints the paths that analysis/system/installation.cpp reads, in its order."""
    package = Path(__file__).resolve().parent.parent
    # What pip brought goes before PATH, which holds none of it until the environment is activated.
    scripts = [os.path.dirname(sys.argv[0]), sysconfig.get_path("scripts"), *os.get_exec_path()]
    wheels = [Path(folder, "nvidia/cu13/bin") for folder in sys.path]
    found = every_nvcc(*wheels)
    # Every build of a variant comes here too, so the driver is loaded only if there is a choice.
    nvcc = best_nvcc(found, newest_major(driver_release()) if len(found) > 1 else None)
    readers: list[str | Path] = [
        *([toolkit_folder(nvcc)] if nvcc else []),
        *wheels,
        *os.get_exec_path(),
    ]
    # A program that is missing goes by its bare name, and fails with it only if it is needed.
    paths = [
        package,
        cache_folder(package),
        sys.executable,
        *(find_in(name, *scripts) or name for name in ("meson", "ninja")),
        nvcc or "",
        *(find_in(name, *readers) or name for name in ("cuobjdump", "nvdisasm")),
    ]
    sys.stdout.buffer.write(b"".join(os.fsencode(str(path)) + b"\0" for path in paths))
