"""What the tests of `callcost audit` share: one small project, built as a user would build it."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import CALLCOST, FIXTURES, CliTest, toolkit_folder

ADVANCE = "advance(float*, int)"
SURVEY = "survey(float*, int)"
FILL = "fill(float*, float)"
FAKE_TRACE = (sys.executable, "-S", Path(__file__).with_name("fake_trace.py"))
# The smallest program with a call from one source to another.
TWO_UNITS = {
    "f.cu": "__device__ float f(float x) { return x * x + 3; }\n",
    "main.cu": "__device__ float f(float);\n__global__ void k(float* p) { *p = f(*p); }\n"
    "int main() { k<<<1, 1>>>(nullptr); }\n",
}
DRIVER_CALLS = """#include <cassert>
#include <cstdio>
__device__ int* kept;
extern "C" __global__ void allocates(int n) { kept = new int(n); }
extern "C" __global__ void frees(int) { delete kept; }
extern "C" __global__ void prints(int n) { printf("%d\\n", n); }
extern "C" __global__ void asserts(int n) { assert(n > 0); }
extern "C" __global__ void plain(int) { kept = nullptr; }
int main() {
  for (auto kernel : {allocates, frees, prints, asserts, plain}) kernel<<<1, 1>>>(1);
  cudaDeviceSynchronize();
}
"""


def builds_of(result):
    return {build["name"]: build for build in result["builds"]}


def kernels_of(build):
    return {kernel["name"]: kernel for kernel in build["kernels"]}


def hashes_of(build):
    return {kernel["name"]: kernel["code_hash"] for kernel in build["kernels"]}


def changes_of(build):
    return [(each["change"], each["function"], each["value"]) for each in build["changes"]]


def winner_of(result):
    return next((builds_of(result)[a["build"]] for a in result["advice"] if a["recommended"]), None)


def calls_in(build):
    return sum(kernel["call_sites"] for kernel in build["kernels"])


def snapshot(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


def link_toolkit(root):
    """A toolkit made of links, so that a test can mend it as the advice says."""
    for part in ("bin", "nvvm", "."):
        (root / part).mkdir(parents=True, exist_ok=True)
        for entry in (toolkit_folder() / part).iterdir():
            if not (root / part / entry.name).exists():
                (root / part / entry.name).symlink_to(entry)


class ProjectTest(CliTest):
    """The tests of a class share one copy of the project, and one cache."""

    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="callcost ")))
        cls.project = Path(shutil.copytree(FIXTURES / "audit", cls.home / "my project"))
        # Kept under another name, so that the linters do not take it for host code.
        (cls.project / "physics/forces.cc").rename(cls.project / "physics/forces.cpp")
        for file in ("Makefile", "physics/CMakeLists.txt"):
            text = (cls.project / file).read_text()
            (cls.project / file).write_text(
                text.replace("forces.cc", "forces.cpp").replace("%.cc", "%.cpp")
            )
        cls.toolkit = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        link_toolkit(cls.toolkit)
        folders = [cls.toolkit / "bin", Path(os.environ["NINJA"]).parent, os.environ["PATH"]]
        cls.environment = os.environ | {
            "PATH": os.pathsep.join(map(str, folders)),
            "CCACHE_DISABLE": "1",
        }

    def setUp(self):
        self.folder = self.project

    @classmethod
    def command(cls, *words):
        # .ci/run installs these, so there a missing one is a failure.
        if words[0] in ("cmake", "bear") and not shutil.which(words[0]) and "CI" not in os.environ:
            raise unittest.SkipTest(f"{words[0]} is not installed")
        done = subprocess.run(
            words, cwd=cls.project, env=cls.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    @classmethod
    def audit(cls, *arguments, program=CALLCOST, expect=0, verb="audit", **options):
        """The result, with the text that came with it under "text"."""
        saved = cls.home / "result.json"
        done = subprocess.run(
            [program, verb, "--build-dir", cls.home / "our cache", "--json", saved, *arguments],
            cwd=cls.project,
            capture_output=True,
            text=True,
            **{"env": cls.environment, "stdin": subprocess.DEVNULL, **options},
        )
        if "needs CUPTI, which" in done.stderr and "CI" not in os.environ:
            raise unittest.SkipTest(done.stderr)
        assert done.returncode == expect, done.stdout + done.stderr
        result = json.loads(saved.read_text()) if expect < 2 else {}
        return result | {"text": " ".join((done.stdout + done.stderr).split())}

    @classmethod
    def tune(cls, *arguments, **options):
        return cls.audit("../build.json", *arguments, verb="tune", **options)

    def write_database(self, *commands):
        """Writes a compile_commands.json of the commands, each of which names one source."""
        entries = [
            {"directory": ".", "file": re.search(r"\S+\.cu\b", command)[0], "command": command}
            for command in commands
        ]
        (self.project / "compile_commands.json").write_text(json.dumps(entries))

    def assert_audit_refused(self, arguments, *words, **options):
        text = self.audit(*arguments, **{"expect": 2, **options})["text"]
        for word in words:
            self.assertIn(word, text)

    def rewrite(self, file, change):
        """Changes or creates a file of the project, until the test ends."""
        path = self.project / file
        before = path.read_text() if path.exists() else None
        self.addCleanup(lambda: path.unlink() if before is None else path.write_text(before))
        path.write_text(change(before))

    def record(self, *command, expect=0, env=None):
        """Saves the build in ../build.json, and gives what was said."""
        arguments = ("record", "--output", "../build.json", "--", *command)
        return self.callcost(*arguments, expect=expect, env=self.environment | (env or {})).stderr

    def assert_patch_gives(self, name, arguments, binary, *build_command, **options):
        """Audits that build alone, applies its patch, and builds. Gives the audit's result."""
        patch = self.home / "advice.patch"
        result = self.audit("--only", name, "--patch", patch, *arguments, **options)
        own, build = result["builds"]
        self.assertNotEqual(hashes_of(build), hashes_of(own))
        self.assertIn("apply it with: patch -p1 -d . <", result["text"])
        for edit in build["edits"]:
            if "toolkit" in edit["instruction"]:
                self.command("sh", "-c", edit["lines"][0])
        self.command("patch", "-p1", "--fuzz=0", "-i", patch)
        self.command(*build_command)
        self.assertEqual(hashes_of(self.result("inspect", "--calls", binary)), hashes_of(build))
        return result

    @classmethod
    def with_fake_gpu(cls):
        """A copy of callcost, which finds a scripted harness beside itself."""
        folder = cls.home / "fake"
        folder.mkdir()
        harness = folder / "callcost-harness"
        fake = Path(__file__).with_name("fake_harness.py")
        # A GPU of its own, so that it does not wait for the other suites' locks.
        uuid = cls.home.name.replace(" ", "-")
        cls.gpu_lock = Path(f"/tmp/callcost-{uuid}.lock")
        cls.addClassCleanup(cls.gpu_lock.unlink, missing_ok=True)
        script = shlex.quote(json.dumps({"uuid": uuid}))
        harness.write_text(f'#!/bin/sh\nFAKE_GPU={script} exec "{sys.executable}" "{fake}" "$@"\n')
        harness.chmod(0o755)
        return shutil.copy(CALLCOST, folder)


class SmallProject(ProjectTest):
    def write(self, files):
        for name, text in files.items():
            (self.project / name).parent.mkdir(exist_ok=True)
            (self.project / name).write_text(text)
            if text.startswith("#!"):
                (self.project / name).chmod(0o755)


class Tuned(SmallProject):
    def assert_patch_gives_winner(self, result, binary, *build_command):
        self.command("patch", "-p1", "--fuzz=0", "--binary", "-i", self.home / "tuned.patch")
        self.command(*build_command)
        built = hashes_of(self.result("inspect", "--calls", binary))
        self.assertEqual(built, hashes_of(winner_of(result)))
        self.assertNotEqual(built, hashes_of(result["builds"][0]))
