"""Runs clang-tidy over the files that are named, or over all C++ and CUDA. .ci/lint calls this.

Most of a file's time goes to the standard headers, so a library's files are read as one unit.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import OUT, ROOT
from locate import toolkit_folder
from programs import search

FOLDER = OUT / "lint"
PLANTED = ROOT / "tests/fixtures/planted_faults.cpp"
# Clang faults libstdc++'s own deprecations.
COMMON_FLAGS = ["-std=c++20", "-Wno-deprecated-declarations"]
# Kernels narrow on purpose.
KERNEL_CHECKS = "-bugprone-narrowing-conversions,-bugprone-macro-parentheses"
# This check sees only the file that the compiler was given, so it gets another pass.
USING_CHECK = "-*,misc-unused-using-decls"
USING_DECLARATION = re.compile(r"^\s*using (?!namespace )[^=;]*::[^=;]*;", re.MULTILINE)


@dataclass
class Unit:
    files: list[Path]
    flags: list[str]
    checks: str = ""


def tracked_sources() -> list[Path]:
    """Without the fixtures, which are faulty on purpose."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    names = subprocess.check_output([*listing, "*.cpp", "*.cu", ":!tests/fixtures"], text=True)
    return [ROOT / name for name in names.split("\0") if name]


def units_of_build(meson: str) -> list[Unit]:
    """One for each library and program, with its files in the order of the unity build."""
    again = ["--reconfigure"] if (FOLDER / "build.ninja").exists() else []
    subprocess.check_output([meson, "setup", *again, "-Dunity=off", FOLDER])
    units: dict[Path, Unit] = {}
    for entry in json.loads((FOLDER / "compile_commands.json").read_text()):
        file = Path(os.path.normpath(FOLDER / entry["file"]))
        if file.is_relative_to(FOLDER):
            continue  # The build generates it.
        words = shlex.split(entry["command"])
        flags = [
            word
            for before, word in zip(words, words[1:], strict=False)
            if before == "-isystem" or word.startswith(("-I", "-D", "-isystem"))
        ]
        unit = units.setdefault(Path(entry["output"]).parent, Unit([], flags))
        unit.files.append(file)
    return list(units.values())


def runtime_headers() -> list[str]:
    """The folders of the optional runtimes' headers, as `callcost host` finds them."""
    own = os.environ.get("CALLCOST_RUNTIMES") or OUT / "runtimes"
    detector = ROOT / "harness/hosts/detect_runtimes.py"
    found = subprocess.check_output([sys.executable, detector, own, "."], text=True)
    folders = dict.fromkeys(Path(path).parent for path in re.findall(r"header=([^']+)", found))
    # jni.h keeps its other half in linux/.
    nested = [inner for folder in folders for inner in (folder, folder / "linux")]
    return [f"-idirafter{folder}" for folder in nested]


def unit_on_demand(file: Path, build_flags: list[str], toolkit: Path) -> Unit:
    """Experiments, runtime processes and the like are built on demand, each in its own way."""
    flags = [f"-I{folder}" for folder in file.parents if folder.is_relative_to(ROOT)]
    if file.suffix == ".cpp":
        return Unit([file], flags + build_flags)
    flags += ["-x", "cuda", f"--cuda-path={toolkit}", "--cuda-device-only", "-nocudalib"]
    # Clang cannot tell the version of a toolkit from wheels, and then takes <<< >>> for CUDA 9's.
    flags += ["-Xclang", "-target-sdk-version=13.0", f"-isystem{toolkit}/include/cccl"]
    flags += ["--cuda-gpu-arch=sm_90", "-DREAL=float", "-DSITES=2"]
    return Unit([file], flags, KERNEL_CHECKS)


def passes_of(unit: Unit) -> list[Unit]:
    using = [file for file in unit.files if USING_DECLARATION.search(file.read_text())]
    alone = [Unit([file], unit.flags, USING_CHECK) for file in using if len(unit.files) > 1]
    return [unit, *alone]


def tidy(unit: Unit) -> str:
    """What clang-tidy objects to."""
    source = unit.files[0]
    if len(unit.files) > 1:
        source = FOLDER / ("with+" + "+".join(source.relative_to(ROOT).parts))
        excuse = "// NOLINT(bugprone-suspicious-include)"
        source.write_text("".join(f'#include "{file}" {excuse}\n' for file in unit.files))
    command = ["clang-tidy", "--quiet", f"--checks={unit.checks}", str(source), "--"]
    done = subprocess.run(
        [*command, *COMMON_FLAGS, *unit.flags], cwd=FOLDER, capture_output=True, text=True
    )
    return f"{done.stdout}{done.stderr}clang-tidy failed on {source}\n" if done.returncode else ""


def missed_faults() -> str:
    """A filter that hid a unit's files would pass everything, so faults are planted in one."""
    unit = Unit([PLANTED, ROOT / "analysis/model/error.hpp"], [f"-I{ROOT / 'analysis'}"])
    said = "".join(map(tidy, passes_of(unit)))
    return "".join(
        f"clang-tidy missed {check} at {PLANTED}:{number}\n"
        for number, line in enumerate(PLANTED.read_text().splitlines(), 1)
        for check in re.findall(r"// ([a-z]+-[a-z-]+)$", line)
        if not re.search(rf"{PLANTED.name}:{number}:.*[\[,]{check}[\],]", said)
    )


def main(chosen: list[Path]) -> int:
    programs = search()
    units = units_of_build(str(programs["meson"]))
    built = {file for unit in units for file in unit.files}
    harness = next(unit for unit in units if ROOT / "harness/main.cpp" in unit.files)
    flags = harness.flags + runtime_headers()
    toolkit = toolkit_folder(str(programs["nvcc"])).parent
    others = [file for file in chosen or tracked_sources() if file not in built]
    units += [unit_on_demand(file, flags, toolkit) for file in others]
    if chosen:
        units = [Unit([f], u.flags, u.checks) for u in units for f in u.files if f in chosen]
    passes = [each for unit in units for each in passes_of(unit)]
    passes.sort(key=lambda unit: -len(unit.files))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        said = "".join(pool.map(tidy, passes)) + ("" if chosen else missed_faults())
    print(said, end="")
    return 1 if said else 0


if __name__ == "__main__":
    sys.exit(main([Path(name).absolute() for name in sys.argv[1:]]))
