"""`callcost phases` on the CPU, with the real PoCL, lavapipe and OpenMP."""

import json
import os
import shutil
import signal
import subprocess
import time
import tomllib
import unittest
from pathlib import Path

from phase_runs import PHASES, WORKLOADS, PhasesTest
from support import CALLCOST, FIXTURES, ROOT

ON_CPU = ["thrust-openmp", "opencl-pocl", "vulkan-lavapipe"]
ON_CUDA = ["cuda-pageable", "cuda-pinned", "cuda-streams", "thrust-cuda"]
POCL = "geodetic/opencl-pocl"
OPENMP = "geodetic/thrust-openmp"


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


class Phases(PhasesTest):
    def setUp(self):
        super().setUp()
        # One build folder serves, and the rows are the same, whether or not there is a GPU.
        self.no_gpu = {"CUDA_VISIBLE_DEVICES": ""}

    def rows(self, arguments, **options):
        return super().rows(arguments, **self.no_gpu, **options)

    def with_fault(self, fault):
        self.require("opencl", "pocl")
        library = self.build.parents[1] / f"faulty-opencl-{os.getpid()}.so"
        if not library.exists():
            source = FIXTURES / "faulty_opencl.cpp"
            subprocess.run(["g++", "-shared", "-fPIC", source, "-o", library], check=True)
            self.addClassCleanup(library.unlink)
        marks = self.folder / f"{fault}.marks"
        return {"LD_PRELOAD": str(library), "FAULT": fault, "MARKS": str(marks)}

    def test_each_api_is_measured_and_verified_without_a_gpu(self):
        self.require("opencl", "pocl", "vulkan", "glslang", "lavapipe")
        # No multiple of a block, and past the size at which PoCL compiles another kernel.
        rows = self.rows(self.arguments(elements=70_001))
        for workload in WORKLOADS:
            for name in ON_CPU:
                with self.subTest(workload=workload, name=name):
                    row = rows[f"{workload}/{name}"]
                    self.assert_measured(row)
                    self.assertEqual(row["device_kind"], "cpu")
                    self.assertEqual(row["hardware"], self.saved["processor"])
                    self.assertIsNone(row["intervals"])
            for name in ON_CUDA:
                self.assert_lost(rows[f"{workload}/{name}"], "unavailable", "NVIDIA")
            # PoCL compiles for most of a second, in set-up alone, and then finds its cache.
            pocl = rows[f"{workload}/opencl-pocl"]
            first = pocl["first_run"]["phases_ns"]
            self.assertLess(first["kernel"], first["setup"] / 20)
            self.assertLess(pocl["phases_ns"]["setup"], first["setup"])

        reopened = self.callcost("report", "saved.json").stdout
        self.assertEqual(reopened.split("\n\n")[1:], self.shown.split("\n\n")[1:])

        experiment = tomllib.loads((ROOT / "variants/geodetic/experiment.toml").read_text())
        self.assertEqual(
            [workload["tolerance"] for workload in self.saved["workloads"]],
            [experiment["workloads"][name]["tolerance"] for name in ["ecef-f32", "black-scholes"]],
        )

    def test_a_delay_lands_in_its_own_phase_and_in_the_verdict(self):
        rows = self.rows(self.arguments(POCL, OPENMP, runs=11), **self.with_fault("slow"))
        self.assertEqual(list(rows), [OPENMP, POCL])
        slowed = rows[POCL]
        self.assert_measured(slowed)
        self.assertEqual((len(slowed["runs"]), len(slowed["steady_samples_ns"])), (11, 4))
        self.assertGreater(slowed["phases_ns"]["copy_in"], 300e6)
        for phase in ["kernel", "copy_out", "release"]:
            self.assertLess(slowed["phases_ns"][phase], 150e6)
        for phase in PHASES:
            low, high = slowed["intervals"]["phases_ns"][phase]
            self.assertTrue(0 < low <= slowed["phases_ns"][phase] <= high)
        self.assertIsNone(rows[OPENMP]["ratio"])
        ratio = slowed["ratio"]
        self.assertEqual((ratio["to"], ratio["verdict"]), ("thrust-openmp", "slower"))
        self.assertRegex(self.shown, r"opencl-pocl takes .* longer than thrust-openmp")

    def test_the_time_limit_leaves_enough_runs_for_an_interval(self):
        row = self.rows([*self.arguments(OPENMP, runs=50), "--seconds", 0.001])[OPENMP]
        self.assertEqual(len(row["runs"]), 7)
        self.assertIsNotNone(row["intervals"])

    def test_a_busy_machine_brings_a_warning(self):
        self.rows(self.arguments(OPENMP))
        cores = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cores)
        os.sched_setaffinity(0, {min(cores)})
        for _ in range(2):
            busy = self.enterContext(subprocess.Popen(["yes"], stdout=subprocess.DEVNULL))
            self.addCleanup(busy.kill)
        self.rows(self.arguments(OPENMP))
        self.assertIn("busy", self.saved["warnings"][0])

    def test_each_fault_costs_one_row(self):
        for fault, status, exit_code, words in [
            ("wrong-later", "wrong", 1, ["beyond the tolerance", "output[777]"]),
            ("short", "wrong", 1, ["never written", "element 999"]),
            ("crash", "failed", 3, ["signal 9", "last words"]),
        ]:
            with self.subTest(fault):
                arguments = self.arguments(POCL, OPENMP, runs=2)
                rows = self.rows(arguments, expect=exit_code, **self.with_fault(fault))
                self.assert_lost(rows[POCL], status, *words)
                self.assert_measured(rows[OPENMP])
                self.assertRegex(self.shown, f"{POCL} (gave a )?{status}")

    def test_a_hang_costs_one_row(self):
        arguments = [*self.arguments(POCL, OPENMP), "--timeout", 2]
        for fault, name in [("hangs", POCL), ("hangs-listing", "geodetic/opencl")]:
            with self.subTest(fault):
                rows = self.rows(arguments, expect=3, **self.with_fault(fault))
                self.assert_lost(rows[name], "failed", "stopped answering", "--timeout")
                self.assert_measured(rows[OPENMP])

    def test_a_driver_that_crashes_as_it_loads_spares_the_other_platforms(self):
        self.require("opencl", "pocl")
        source = "#include <signal.h>\nint killed = raise(SIGKILL);"
        driver = self.folder / "crashing.so"
        compiler = ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", driver]
        subprocess.run(compiler, input=source, text=True, check=True)
        vendors = shutil.copytree("/etc/OpenCL/vendors", self.folder / "vendors")
        (vendors / "crashing.icd").write_text(f"{driver}\n")
        rows = self.rows(self.arguments("geodetic/opencl"), expect=3, OCL_ICD_VENDORS="vendors")
        self.assert_lost(rows["geodetic/opencl"], "failed", "crashing.so", "signal 9")
        self.assert_measured(rows[POCL])

    def test_an_interrupt_keeps_the_runs_so_far_and_leaves_nothing_behind(self):
        fault = self.with_fault("hangs-later")
        scratch = self.folder / "scratch"
        scratch.mkdir()
        program = subprocess.Popen(
            [CALLCOST, *self.arguments(POCL, runs=5)],
            cwd=self.folder,
            env=os.environ | self.no_gpu | fault | {"TMPDIR": str(scratch)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        marks = Path(fault["MARKS"])
        while program.poll() is None and not (marks.exists() and marks.stat().st_size == 33):
            time.sleep(0.05)
        program.send_signal(signal.SIGINT)
        self.assertEqual(program.wait(), 130)
        row = self.saved_rows()[POCL]
        self.assertEqual((row["status"], len(row["runs"])), ("measured", 1))
        self.assertTrue(self.saved["interrupted"])
        self.assertEqual(list(scratch.iterdir()), [])
        hung = marks.read_text().split()[-1]
        deadline = time.monotonic() + 10
        while is_running(hung) and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertFalse(is_running(hung))

    def test_an_api_whose_driver_is_hidden_names_the_variable(self):
        self.require("opencl", "pocl", "vulkan", "glslang", "lavapipe")
        nothing = self.folder / "nothing"
        nothing.mkdir()
        variables = ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "VK_DRIVER_FILES", "VK_ICD_FILENAMES"]
        rows = self.rows(
            self.arguments("geodetic/opencl", "geodetic/vulkan"),
            **dict.fromkeys(variables, str(nothing)),
        )
        self.assert_lost(rows["geodetic/opencl"], "unavailable", "OCL_ICD_VENDORS")
        self.assert_lost(rows["geodetic/vulkan"], "unavailable", "VK_DRIVER_FILES")

    def test_a_program_that_does_not_build_costs_its_rows_until_its_runtime_is_mended(self):
        self.require("vulkan", "glslang", "lavapipe")
        sdk = self.folder / "sdk"
        (sdk / "include/vulkan").mkdir(parents=True)
        (sdk / "include/vulkan/vulkan.h").touch()
        (sdk / "lib").mkdir()
        (sdk / "lib/libvulkan.so").write_text("not a library")
        arguments = self.arguments("geodetic/vulkan-lavapipe", OPENMP)
        rows = self.rows(arguments, expect=3, VULKAN_SDK=str(sdk))
        self.assert_lost(rows["geodetic/vulkan"], "failed", "does not build", "libvulkan.so")
        self.assert_measured(rows[OPENMP])
        self.assert_measured(self.rows(arguments)["geodetic/vulkan-lavapipe"])

    def test_the_cuda_program_builds(self):
        self.rows(self.arguments("cuda"))
        subprocess.run([os.environ["NINJA"], "-C", self.build, "--quiet", "cuda"], check=True)
        kernels = self.result("inspect", self.build / "cuda")["kernels"]
        self.assertEqual([kernel["spill_store_bytes"] or 0 for kernel in kernels], [0, 0])

    def test_only_takes_workloads_apis_rows_and_globs(self):
        for pattern, names in [
            ("cuda", [f"{workload}/{name}" for workload in WORKLOADS for name in ON_CUDA[:3]]),
            ("black-*/cuda-p*", ["black-scholes/cuda-pageable", "black-scholes/cuda-pinned"]),
        ]:
            self.assertEqual(list(self.rows(self.arguments(pattern))), names)

    def test_bad_options_are_refused(self):
        self.assert_refused(["phases", "--only", "directx"], "directx", "vulkan", "geodetic")
        self.assert_refused(["phases", "--elements", 0], "--elements 0")
        self.assert_refused(["phases", "--elements", 2**27 + 1], "--elements", str(2**27))
        self.assert_refused(["phases", "--runs", 0], "--runs 0")
        self.assert_refused(["phases", "--device", 99], "--device 99")

    def test_a_stored_result_opens_and_never_ranks_the_cpu_against_the_gpu(self):
        stored = FIXTURES / "format-1/phases.json"
        sections = self.callcost("report", stored).stdout.split("\ngeodetic on the ")
        self.assertIn("Recorded on", sections[0])
        self.assertRegex(sections[1], r"(?s)^GPU, NVIDIA.*cuda-streams.*vulkan-nvidia")
        self.assertNotIn("openmp", sections[1])
        damaged = json.loads(stored.read_text())
        damaged["apis"][0]["phases_ns"]["kernel"] = None
        (self.folder / "damaged.json").write_text(json.dumps(damaged))
        self.assert_refused(["report", "damaged.json"], "damaged.json")


if __name__ == "__main__":
    unittest.main()
