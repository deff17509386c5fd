"""The wheel: built from a copy of the checkout, installed with pip, and run once the copy is gone.

It needs PyPI, and compiles everything unless ccache holds it, so it runs only with CI=true.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

from experiments import by_name
from projects import FAKE_TRACE, link_toolkit, snapshot
from support import CALLCOST, FIXTURES, NVCC, ROOT
from terminal import bash

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
TWO_VARIANTS = ("--only=ecef-f32/rdc", "--only=ecef-f32/lto")


def run(*command, expect=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == expect, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def build_wheel(checkout, folder):
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listing.stdout.split("\0")):
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, checkout / name)
    # With the flags and the depth of out/program, so that ccache has the objects.
    settings = [
        "--config-settings=build-dir=out/wheel",
        "--config-settings=setup-args=-Dwerror=true",
    ]
    environment = os.environ | {"CCACHE_BASEDIR": str(checkout)}
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, *settings, checkout, env=environment)
    shutil.rmtree(checkout)
    (wheel,) = folder.glob("callcost-*.whl")
    return wheel


def make_bare_toolkit(root):
    """With no cuobjdump, nvdisasm or CUPTI, as NVIDIA's smaller packages give it."""
    link_toolkit(root)
    for name in ("bin/cuobjdump", "bin/nvdisasm", "extras", "targets"):
        (root / name).unlink(missing_ok=True)
    headers = (root / "include").resolve()
    (root / "include").unlink()
    (root / "include").mkdir()
    for header in headers.iterdir():
        if header.name != "cupti.h":
            (root / "include" / header.name).symlink_to(header)


@unittest.skipUnless(os.environ.get("CI"), "set CI=true to build and install the wheel")
class Wheel(unittest.TestCase):
    """In the order of their names: the later tests change the install."""

    @classmethod
    def setUpClass(cls):
        top = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="callcost-wheel-")))
        cls.top, cls.home, cls.venv = top, top / "my home", top / "my venv"
        cls.folder = top / "my work"
        cls.folder.mkdir()
        cls.wheel = build_wheel(top / "checkout", top)
        run(sys.executable, "-m", "venv", "--without-pip", cls.venv)
        cls.install(cls.venv, cls.wheel)
        cls.installed = snapshot(cls.venv)
        make_bare_toolkit(top / "toolkit")
        # Not activated, and with a Meson, a Ninja and a Python on PATH that must not be used.
        (top / "decoys").mkdir()
        for name in ("meson", "ninja", "python3", "cuobjdump", "nvdisasm"):
            (top / "decoys" / name).symlink_to(shutil.which("false"))
        cls.environment = {
            "HOME": str(cls.home),
            "PATH": f"{top}/decoys:{top}/toolkit/bin:/usr/bin:/bin",
            "CUDA_VISIBLE_DEVICES": "",
        }

    @classmethod
    def install(cls, venv, *arguments):
        run(*PIP, "--python", venv / "bin/python", "install", "--no-compile", *arguments)

    def callcost(self, *arguments, venv=None, expect=0, **variables):
        program = (venv or self.venv) / "bin/callcost"
        environment = self.environment | variables
        return run(program, *arguments, cwd=self.folder, env=environment, expect=expect)

    def result(self, *arguments, **options):
        return json.loads(self.callcost(*arguments, "--json", "-", **options).stdout)

    def cache_of_a_build(self, **options):
        result = self.result("run", "mine", "--no-gpu", "--only=*/inline", **options)
        (variant,) = result["variants"]
        return (self.folder / variant["cubin"]).resolve().parents[4]

    def test_1_it_holds_nothing_of_the_machine_that_built_it(self):
        self.assertIn("-py3-none-linux_", self.wheel.name)
        with zipfile.ZipFile(self.wheel) as wheel:
            for name in wheel.namelist():
                self.assertNotIn("__pycache__", name)
                self.assertNotIn(bytes(self.top), wheel.read(name), name)
        for name in ("callcost", "callcost-build", "callcost-harness"):
            program = self.venv / "bin" / name
            for path in (f"{ROOT}/", f"{Path(NVCC).parent}/nvcc\0", sys.executable):
                self.assertNotIn(path.encode(), program.read_bytes(), name)
            self.assertNotRegex(run("readelf", "-d", program).stdout, "libfmt|RPATH|RUNPATH")

    def test_2_the_main_job_gives_what_the_checkout_gives(self):
        done = self.callcost("run", *TWO_VARIANTS, "--json", "run.json")
        result = json.loads((self.folder / "run.json").read_text())
        on_cpu = [row["status"] for row in result["variants"] if row["target"] == "cpu"]
        self.assertEqual(on_cpu, ["measured"] * 3)
        own = by_name(result)
        theirs = [CALLCOST, "run", "--no-gpu", *TWO_VARIANTS, "--build-dir", self.top / "theirs"]
        for name, variant in by_name(json.loads(run(*theirs, "--json", "-").stdout)).items():
            for key in ("status", "registers", "instructions", "code_hash", "registers_set_by"):
                self.assertEqual(own[name][key], variant[key], key)
        self.assertIn(f"are in {self.home}/.cache/callcost/", done.stderr)
        advised = shlex.split(done.stderr.split("on a GPU: callcost ")[1].splitlines()[0])
        self.assertIn("slower", self.callcost(*advised).stdout)

    def test_3_the_other_commands_find_their_files_and_tools(self):
        self.assertIn(f"{self.top}/toolkit/bin/nvcc", self.callcost("--version").stdout)
        self.callcost("new", "mine")
        cubin = by_name(self.result("run", "mine", "--only=*/noinline"))["drag/noinline"]["cubin"]
        (kernel,) = self.result("inspect", "--calls", cubin)["kernels"]
        self.assertIn("user", [call["kind"] for call in kernel["calls"]])
        (self.folder / "budget.toml").write_text('[[kernel]]\nname = "*"\nmax_registers = 1\n')
        self.callcost("inspect", "--budget", "budget.toml", cubin, expect=1)
        self.callcost("diff", *[FIXTURES / "format-1/run.json"] * 2)
        self.assertIn("JDK", self.callcost("runtimes").stdout)
        self.assertIn("<svg", self.callcost("report", "run.json", "--html", "-").stdout)
        (row,) = self.result("host", "--only=ctypes", "--largest=10")["boundaries"]
        self.assertEqual(row["status"], "measured")

    def test_4_bash_completes_with_the_installed_script(self):
        script = self.venv / "share/bash-completion/completions/callcost.bash"
        self.assertEqual(script.read_text(), self.callcost("completion").stdout)
        environment = self.environment | {"PATH": f"{self.venv}/bin:{self.environment['PATH']}"}
        with bash(self.folder, f"source '{script}'", environment) as type_keys:
            line = type_keys("callcost run mine --on\tdrag/poi\t")
        self.assertEqual(line, "callcost run mine --only drag/pointer ")

    def test_5_none_of_that_wrote_to_the_install(self):
        written = snapshot(self.venv).items() - self.installed.items()
        # Python keeps compiled modules where it may, which also touches their folders.
        self.assertEqual([p for p, _ in written if p.is_file() and p.suffix != ".pyc"], [])

    def test_6_an_upgrade_and_a_second_environment_have_their_own_build_folders(self):
        first = self.cache_of_a_build()
        self.assertEqual(first.parent, self.home / ".cache/callcost")
        self.assertEqual(self.cache_of_a_build(XDG_CACHE_HOME="relative"), first)
        moved = self.cache_of_a_build(XDG_CACHE_HOME=str(self.top / "xdg"))
        self.assertEqual(moved.parent, self.top / "xdg/callcost")

        # The second borrows the first one's packages, as --system-site-packages would.
        second = self.top / "second"
        run(sys.executable, "-m", "venv", "--without-pip", second)
        (packages,) = self.venv.glob("lib/*/site-packages")
        (second / packages.relative_to(self.venv) / "first.pth").write_text(str(packages))
        path = f"{self.venv}/bin:{self.environment['PATH']}"
        self.install(second, "--no-deps", "--ignore-installed", self.wheel)
        before = self.cache_of_a_build(venv=second, PATH=path)

        upgrade = self.top / "second" / self.wheel.name
        with zipfile.ZipFile(shutil.copy(self.wheel, upgrade), "a") as wheel:
            wheel.writestr("callcost/templates/new.j2", "")
        self.install(second, "--no-deps", "--force-reinstall", upgrade)
        self.assertEqual(len({first, before, self.cache_of_a_build(venv=second, PATH=path)}), 3)

    def test_7_audit_names_a_command_that_gives_it_cupti(self):
        (self.folder / "k.cu").write_text("__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n")
        words = [str(self.top / "toolkit/bin/nvcc"), "-arch=sm_90", "k.cu", "-o", "k"]
        run(*words, cwd=self.folder)
        entry = {"directory": str(self.folder), "file": "k.cu", "arguments": words}
        (self.folder / "compile_commands.json").write_text(json.dumps([entry]))
        fake = shlex.join([sys.executable, str(Path(__file__).with_name("fake_harness.py"))])
        (self.venv / "bin/callcost-harness").write_text(f'#!/bin/sh\nexec {fake} "$@"\n')
        audit = ["audit", ".", "--only=as-built", "--seconds=0", "--", *FAKE_TRACE, "{}", "./k"]

        refusal = self.callcost(*audit, FAKE_GPU="{}", expect=3).stderr
        run(sys.executable, *shlex.split(refusal.split("Install it with: python3 ")[1]))
        self.callcost(*audit, FAKE_GPU="{}")
        (tracer,) = self.home.glob(".cache/callcost/*/tracer-*/libcallcost-trace.so")
        self.assertIn(f"{self.home}/.cache/callcost/cupti/", run("ldd", tracer).stdout)


if __name__ == "__main__":
    unittest.main()
