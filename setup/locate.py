"""Finds programs: for the launchers, and for an installed wheel, whose `callcost` runs main().

pip installs this as callcost.setup.locate, so it imports none of its neighbours.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zlib
from pathlib import Path


def find(name: str, *folders: Path) -> str | None:
    """The program on PATH, or else in one of the folders."""
    return find_in(name, *os.get_exec_path(), *folders)


def find_in(name: str, *folders: str | Path) -> str | None:
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found and os.path.abspath(found)


def find_nvcc(*last_resorts: Path) -> str | None:
    home = Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda")
    return find("nvcc", home / "bin", Path("/usr/local/cuda/bin"), *last_resorts)


def toolkit_folder(nvcc: str) -> Path:
    """The nvcc on PATH is often a wrapper script, so ask it where it really lives."""
    plan = subprocess.run([nvcc, "--dryrun", "-E", "-x", "cu", os.devnull], capture_output=True)
    here = re.search(rb"^#\$ _HERE_=(.*)$", plan.stderr, re.MULTILINE)
    return Path(os.fsdecode(here[1])) if here else Path(nvcc).parent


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
    nvcc = find_nvcc(*wheels)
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
