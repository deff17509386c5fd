"""Behind ./callcost and ./check: set up, build, then hand over to the program or the tests.

The first argument is `run`, `check`, or `build`, which stops short of the tests.
"""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import asdict

from common import OUT, ROOT, BuildProgress, SetupError, say
from drawing import asks_for_drawing, provide_matplotlib
from libraries import provide_libraries
from locate import driver_release
from programs import Programs, provide_programs

BUILD = OUT / "program"
CONFIGURED = BUILD / "configured.json"
# Set-up is repeated when one of these changes, since they choose the tools or their flags.
CHOICES = ("PATH", "CXX", "CUDA_HOME", "CI")


def configure(for_tests: bool) -> Programs:
    choices = {"root": str(ROOT), **{name: os.environ.get(name) for name in CHOICES}}
    known = json.loads(CONFIGURED.read_text()) if CONFIGURED.exists() else {}
    known_driver = tuple(known["driver"]) if known.get("driver") else None
    # A node with no driver, such as a cluster's login node, keeps the choice of one that has.
    driver = driver_release() or known_driver
    if (
        known.get("choices") == choices
        and known["for_tests"] >= for_tests
        and driver == known_driver
    ):
        programs = Programs(**known["programs"])
        if all(os.path.exists(path) for path in asdict(programs).values()):
            return programs

    for_tests = for_tests or known.get("for_tests", False)
    programs = provide_programs(driver)
    provide_libraries(for_tests)
    # Meson keeps the compiler and the programs it first found, and cannot be moved.
    if known.get("programs") != asdict(programs) or any(
        known["choices"][name] != choices[name] for name in ("root", "CXX")
    ):
        shutil.rmtree(BUILD, ignore_errors=True)
    command = [programs.meson, "setup", str(BUILD), str(ROOT)]
    command += ["--reconfigure"] if (BUILD / "build.ninja").exists() else []
    command += [f"-D{name}={path}" for name, path in asdict(programs).items()]
    command += [f"-Dtests={str(for_tests).lower()}"]
    command += [f"-Dwerror={str(bool(choices['CI'])).lower()}"]
    say("configuring the build")
    done = subprocess.run(
        command, env=os.environ | {"NINJA": programs.ninja}, capture_output=True, text=True
    )
    if done.returncode:
        raise SetupError(f"Meson could not configure the build:\n{done.stdout}{done.stderr}")
    record = {
        "choices": choices,
        "for_tests": for_tests,
        "programs": asdict(programs),
        "driver": driver,
    }
    CONFIGURED.write_text(json.dumps(record, indent=2))
    return programs


def build(programs: Programs, target: str) -> None:
    """Standard output belongs to the program, so Ninja's own lines are shown only if it fails."""
    command = [programs.ninja, "-C", str(BUILD), target]
    with subprocess.Popen(
        command,
        env=os.environ | {"NINJA": programs.ninja, "NINJA_STATUS": "[%f/%t] "},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as ninja:
        progress = BuildProgress()
        said = []
        for line in ninja.stdout or ():
            if step := re.match(r"\[(\d+)/(\d+)\] ", line):
                progress.show(int(step[1]), int(step[2]), is_compile="Compiling" in line)
            else:
                said.append(line)
        progress.clear()
    if ninja.returncode:
        raise SetupError(f"the build failed:\n{''.join(said).rstrip()}")


def run_tests(programs: Programs, arguments: list[str]) -> int:
    log = BUILD / "meson-logs" / "testlog.json"
    log.unlink(missing_ok=True)
    command = [programs.meson, "test", "-C", str(BUILD), "--print-errorlogs", *arguments]
    if "--list" in arguments:
        command.append("--no-rebuild")
    status = subprocess.run(command, env=os.environ | {"NINJA": programs.ninja}).returncode
    if log.exists():
        results = Counter(json.loads(line)["result"] for line in log.read_text().splitlines())
        passed, skipped = results["OK"], results["SKIP"]
        print(f"{passed} passed, {results.total() - passed - skipped} failed, {skipped} skipped")
    return status


def main(mode: str, arguments: list[str]) -> int:
    program = str(BUILD / "callcost")
    if arguments[:1] == ["--complete"]:
        # A press of Tab must not start a build.
        os.execv(program, [program, *arguments])
    OUT.mkdir(exist_ok=True)
    with (OUT / "setup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        programs = configure(for_tests=mode != "run")
        builds_tests = mode != "run" and "--list" not in arguments
        if builds_tests or asks_for_drawing(arguments):
            provide_matplotlib()
        if mode == "run":
            build(programs, "program")
        elif builds_tests:
            build(programs, "meson-test-prereq")
    if mode == "build":
        return 0
    if mode == "check":
        return run_tests(programs, arguments)
    os.execv(program, [program, *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1], sys.argv[2:]))
    except PermissionError as error:
        say(f"{error}\nA checkout builds inside itself. Copy it, or install it with pip.")
        sys.exit(3)
    except (SetupError, OSError) as error:
        say(str(error))
        sys.exit(3)
    except KeyboardInterrupt:
        sys.exit(130)
