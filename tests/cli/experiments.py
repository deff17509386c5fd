"""What the tests of `callcost run` share."""

import json
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import support
from support import CALLCOST, FIXTURES, CliTest

HARNESS = Path(CALLCOST).with_name("callcost-harness")


def devices():
    message = subprocess.check_output([HARNESS, "--devices"], text=True)
    return json.loads(message.removeprefix("\ncallcost-device "))["devices"]


def write_npy(path, descr, shape, packing, numbers, fortran_order=False):
    header = repr({"descr": descr, "fortran_order": fortran_order, "shape": shape})
    header = header.encode("latin-1")
    header += b" " * (-(len(header) + 11) % 64) + b"\n"
    data = struct.pack(f"<{len(numbers)}{packing}", *numbers)
    path.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data)


def by_name(result):
    """The rows of the first target, since those that a plain run adds have the same names."""
    rows = result["variants"]
    return {row["variant"]: row for row in rows if row["target"] == rows[0]["target"]}


class ExperimentTest(CliTest):
    """The experiment is in "my experiment", and is built in "my build"."""

    RUN = ("run", "my experiment", "--build-dir", "my build")

    def setUp(self):
        super().setUp()
        self.experiment = self.folder / "my experiment"

    def start_new(self):
        self.callcost("new", "my experiment")

    def start_from(self, fixture):
        shutil.copytree(FIXTURES / "experiments" / fixture, self.experiment)

    def edit(self, name, old, new):
        path = self.experiment / name
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new))

    def append(self, text, name="experiment.toml"):
        with (self.experiment / name).open("a") as file:
            file.write(f"\n{text}\n")

    def variants(self, *arguments, **options):
        return by_name(self.result(*self.RUN, *arguments, **options))

    def static(self, *arguments, **options):
        return self.variants("--no-gpu", *arguments, **options)

    def names(self, *arguments):
        return self.callcost(*self.RUN, "--no-gpu", "--list", *arguments).stdout.split()

    def write(self, callee, before, call, functions="f", callee_file="callee.cu"):
        """An experiment whose kernel computes `call` of x, with `scale` and `y` in scope."""
        self.experiment.mkdir(exist_ok=True)
        (self.experiment / callee_file).write_text(callee)
        (self.experiment / "kernel.cu").write_text(
            f"{before}\n__global__ void k(const float* in, float* out) {{\n"
            "  const float x = in[threadIdx.x], y = in[0];\n  const float scale = 7;\n"
            f"  out[threadIdx.x] = scale * y + {call};\n}}\n"
        )
        (self.experiment / "experiment.toml").write_text(
            f'[workloads.w]\ncallee = "{callee_file}"\nfunctions = "{functions}"\n'
            'kernel = "kernel.cu"\nelements = 256\narguments = [\n'
            '{ input = "in", type = "float", uniform = [0, 1] },\n'
            '{ output = "out", type = "float", reference = "baseline" }]\n'
        )

    def built(self, *boundaries, expect=0):
        variants = self.static(*(f"--only=w/{name}" for name in boundaries), expect=expect)
        return [variants[f"w/{name}"] for name in boundaries]

    def assert_all_measured(self, variants):
        self.assertEqual(
            {n: v["reason"] for n, v in variants.items() if v["status"] != "measured"}, {}
        )

    def assert_each_fault_costs_its_row(self, variants, element, crashed, other_arguments):
        """Of the experiment "faults". The last two are words that differ between targets."""
        first = f"the first in element {element}"
        for fault, status, words in [
            ("wrong-constant", "wrong", "beyond the tolerance"),
            ("unwritten", "wrong", f"scaled were never written, {first}"),
            ("unwritten-integer", "wrong", f"signs were never written, {first}"),
            ("nan", "wrong", f"are NaN, {first}"),
            ("overrun", "wrong", "past the end of scaled"),
            ("changes-input", "wrong", "changed an input"),
            ("right-once", "wrong", "when launched again, 1 "),
            ("wrong-later", "wrong", "after the timed launches"),
            ("needs-poison", "wrong", "when launched again"),
            ("faults", "failed", crashed),
            ("faults-later", "failed", crashed),
            ("hangs", "failed", "hung"),
            ("other-arguments", "failed", other_arguments),
        ]:
            with self.subTest(fault):
                variant = variants.pop(f"faults/inline/flags={fault}")
                self.assertEqual((variant["status"], variant["time_ns"]), (status, None))
                self.assertIn(words, variant["reason"])
        self.assert_all_measured(variants)
        self.assertEqual(variants["faults/inline/flags=slow"]["ratio"]["verdict"], "slower")


class FakeGpuTest(ExperimentTest):
    """fake_harness.py stands in for the GPU."""

    @classmethod
    def setUpClass(cls):
        """One build serves all the tests. The program finds the harness beside itself."""
        cls.shared = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="callcost ")))
        program = shutil.copy(CALLCOST, cls.shared)
        (cls.shared / "callcost-build").symlink_to(Path(CALLCOST).with_name("callcost-build"))
        harness = cls.shared / "callcost-harness"
        fake = Path(__file__).with_name("fake_harness.py")
        harness.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{fake}" "$@"\n')
        harness.chmod(0o755)
        cls.enterClassContext(mock.patch.object(support, "CALLCOST", program))
