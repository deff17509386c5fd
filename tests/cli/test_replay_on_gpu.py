"""Replay inside real programs. Skipped as a whole where there is no GPU."""

import importlib.util
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from experiments import devices
from projects import SmallProject, builds_of
from support import FIXTURES, toolkit_folder

EXTENSION = {
    "setup.py": """from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

flags = {"cxx": [], "nvcc": ["-O2", "-rdc=true"]}
sources = ["binding.cpp", "library.cu", "step.cu"]
extension = CUDAExtension("walks", sources, dlink=True, extra_compile_args=flags)
setup(name="walks", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
""",
    "binding.cpp": """#include <c10/cuda/CUDAStream.h>
#include <pybind11/pybind11.h>

void advance_on(void* data, cudaStream_t stream);

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("advance", [](std::uintptr_t data) {
    advance_on(reinterpret_cast<void*>(data), c10::cuda::getCurrentCUDAStream());
  });
}
""",
    "train.py": """import torch
import walks

state = torch.zeros(512 * 256, dtype=torch.int32, device="cuda")
weights = torch.ones(256, device="cuda", requires_grad=True)
for _ in range(5):
    walks.advance(state.data_ptr())
    loss = ((state.view(512, 256) % 7).float() * weights).square().mean()
    loss.backward()
    weights.data -= 0.01 * weights.grad
print(state.sum().item(), loss.item())
""",
}


def by_name(build):
    """The launched kernels, by their names without return type or parameters."""
    short = lambda row: re.sub(r"^void |\([^()]*\)$|\((Memory|Awaited|Fault)\)", "", row["name"])  # noqa: E731
    return {short(row): row for row in build["kernels"] if row["launches"]}


class ReplayTest(SmallProject):
    def setUp(self):
        super().setUp()
        shutil.copytree(FIXTURES / "replay", self.project, dirs_exist_ok=True)
        self.arch = devices()[0]["arch"]

    def build(self, source, *flags, output="app"):
        stubs = next(toolkit_folder().glob("**/stubs/libcuda.so")).parent
        words = ("nvcc", f"-arch={self.arch}", "-rdc=true", source, "step.cu", f"-L{stubs}")
        self.record(*words, "-lcuda", *flags, "-o", output)

    def audit_of(self, *command, options=("--timing=replay", "--only=lto"), expect=0):
        """The builds by name. What every run printed is left in self.printed."""
        log = self.home / "printed"
        log.unlink(missing_ok=True)
        keeps_output = ("sh", "-c", 'said=$("$@") && echo "$said" | tee -a "$0"', log)
        self.last = self.audit(
            "../build.json", "--seconds=0", *options, "--", *keeps_output, *command, expect=expect
        )
        self.printed = set(log.read_text().splitlines())
        self.assertEqual(self.last["unrepeatable_outputs"], [])
        return builds_of(self.last)

    def assert_replayed(self, row, memory="same"):
        said = (row["name"], row["replay_obstacle"], row["memory_difference"])
        self.assertEqual((row["timed_by"], row["memory"]), ("replay", memory), said)


class Faithful(ReplayTest):
    def setUp(self):
        super().setUp()
        self.build("faithful.cu")

    def test_every_kind_of_memory_and_launch_is_replayed_unnoticed(self):
        own, lto = map(by_name, self.audit_of("./app", "all").values())
        self.assertEqual(len(self.printed), 1)
        self.assertEqual(len(lto), 12)
        for name, row in lto.items():
            with self.subTest(name):
                unknown = name == "reads_clock"
                self.assert_replayed(own[name], None if unknown else "same")
                self.assert_replayed(
                    row, None if unknown else "differs" if name == "rounds" else "same"
                )
                self.assertEqual(row["ratio"]["verdict"], "faster")
        self.assertEqual(own["in_place"]["replayed_launches"], 3)
        where = r"^[\d,]+ of the 524,288 bytes of allocation \d+ \(parameter 1\)$"
        self.assertRegex(lto["rounds"]["memory_difference"], where)

    def test_runs_confirm_the_advice_and_explain_counts_what_was_executed(self):
        options = ("--only=lto", "--only=move:*", "--moves=1", "--explain")
        builds = self.audit_of("./app", "in_place", options=options)
        self.assertEqual(len(self.printed), 1)
        best = builds[self.last["advice"][0]["build"]]
        self.assertEqual((best["timed_by"], best["confirmation"]["verdict"]), ("replay", "faster"))
        self.assertAlmostEqual(best["confirmation"]["value"] / best["ratio"]["value"], 1, delta=0.1)
        own = by_name(builds["as-built"])["in_place"]
        self.assertGreater(own["cause"]["ratio"]["low"], 1)
        if own["counters_reason"]:
            self.skipTest(own["counters_reason"])
        self.assertEqual(list(builds), ["as-built", "lto", "move:step"])
        first = own["executed_calls"][0]
        self.assertEqual(first["callee"], "step(unsigned int)")
        self.assertAlmostEqual(first["executions"] / (512 * 256 * 1690), 1, delta=0.05)
        fastest = by_name(builds[own["cause"]["against"]])["in_place"]
        executed = [row["counters"]["executed_instructions"] for row in (own, fastest)]
        self.assertGreater(executed[0], 1.3 * executed[1])

    def test_memory_that_the_gpu_has_no_room_for_is_saved_on_the_host(self):
        (row,) = by_name(self.audit_of("./app", "short")["lto"]).values()
        self.assert_replayed(row)
        self.assertEqual(len(self.printed), 1)

    def test_the_launches_of_several_processes_are_sampled_together(self):
        script = '"$0" in_place one & "$0" in_place other; wait; "$0" in_place other'
        row = by_name(self.audit_of("sh", "-c", script, "./app")["lto"])["in_place"]
        self.assert_replayed(row)
        self.assertEqual((row["launches"], len(self.printed)), (18, 1))


class Unfaithful(ReplayTest):
    UNITY = ("--timing=replay", "--only=unity")

    def test_each_kind_of_launch_that_replay_would_get_wrong_is_refused(self):
        self.build("unfaithful.cu")
        builds = self.audit_of("./app", "obstacles", options=self.UNITY)
        self.assertEqual(len(self.printed), 1)
        rows = by_name(builds["unity"])
        self.assert_replayed(rows.pop("plain"))
        for name, cause in {
            "in_graph": "from a graph",
            "prints": "printf",
            "calls_virtual": "virtual call",
            "make_walker": "where its module lies",
            "stores_address": "where its module lies",
            "points_to_variable": "pointer to the variable offset",
            "writes_surface": "surface",
            "waits<0>": "wait for the host",
            "waits<1>": "beside signals",
            "signals": "beside .*waits",
            "waits<2>": "depends on what goes on beside it",
            "resized": "other sizes",
        }.items():
            with self.subTest(name):
                self.assertRegex(rows[name]["replay_obstacle"] or "", cause)
                self.assertIsNone(rows[name]["time_ns"])
        self.assertIsNone(builds["unity"]["ratio"])

    def test_a_change_inside_a_virtual_callee_is_timed_by_runs(self):
        self.build("unfaithful.cu")
        unity = self.audit_of("./app", "virtual", options=("--only=unity",))["unity"]
        row = by_name(unity)["calls_virtual"]
        self.assertEqual(
            (unity["timed_by"], row["timed_by"], row["memory"]), ("runs", "runs", None)
        )
        self.assertAlmostEqual(row["ratio"]["value"], 1 / 3, delta=0.05)
        self.assertIn(
            "It was not timed by replay, because it makes a virtual call", self.last["text"]
        )

    def test_a_build_that_faults_or_hangs_costs_only_its_own_row(self):
        self.build("unfaithful.cu")
        options = (*self.UNITY, "--only=lto")
        builds = self.audit_of("./app", "faults", options=options, expect=1)
        self.assertEqual([each["status"] for each in builds.values()], ["measured"] * 2 + ["wrong"])

        builds = self.audit_of("./app", "repeated", options=options)
        self.assertEqual(len(self.printed), 1)
        for row in by_name(builds["lto"]).values():
            self.assert_replayed(row)
        rows = by_name(builds["unity"])
        self.assert_replayed(rows["goes_wrong<0>"], "differs")
        self.assertRegex(rows["goes_wrong<0>"]["memory_difference"], "^6 of the 524,288 bytes")
        self.assertIn("faulted", rows["goes_wrong<2>"]["replay_obstacle"])
        self.assertIn("hung", rows["goes_wrong<3>"]["replay_obstacle"])

    def test_nothing_is_replayed_beside_the_device_heap(self):
        self.build("heap.cu")
        for row in by_name(self.audit_of("./app")["lto"]).values():
            self.assertIn("device heap", row["replay_obstacle"])
        self.assertEqual(len(self.printed), 1)


class FromPython(ReplayTest):
    def assert_lto_is_faster(self, *command):
        row = by_name(self.audit_of(sys.executable, *command)["lto"])["advance"]
        self.assert_replayed(row)
        self.assertEqual((row["ratio"]["verdict"], len(self.printed)), ("faster", 1))

    def test_a_library_that_ctypes_loads(self):
        self.build("library.cu", "-shared", "-Xcompiler=-fPIC", output="libwalks.so")
        self.assert_lto_is_faster("-c", "import ctypes; ctypes.CDLL('./libwalks.so').run()")

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
    def test_a_pytorch_extension(self):
        self.write(EXTENSION)
        # PyTorch's own build fails in a folder whose path has a space.
        plain = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = Path(shutil.copytree(self.project, plain / "walks"))
        self.enterContext(mock.patch.object(type(self), "project", self.folder))
        number = self.arch.removeprefix("sm_")
        arch = {"TORCH_CUDA_ARCH_LIST": f"{number[:-1]}.{number[-1]}"}
        self.record(
            sys.executable,
            "setup.py",
            "build_ext",
            "--inplace",
            env=arch | {"CUDA_HOME": str(toolkit_folder())},
        )
        self.assert_lto_is_faster("train.py")


if __name__ == "__main__":
    if not devices():
        sys.exit(77)
    unittest.main()
