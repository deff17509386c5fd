"""The real harness on a real GPU. Skipped as a whole where there is none."""

import json
import os
import signal
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from experiments import by_name, devices, write_npy
from kernel_data import KernelDataTest
from support import CALLCOST, NVCC


class OnGpu(KernelDataTest):
    def test_each_kind_of_data_is_verified_and_each_planted_fault_costs_its_row(self):
        self.assert_data_is_as_described()

    def test_recursion_past_the_default_stack_is_told_of_the_stack_limit(self):
        self.start_from("data")
        self.edit("experiment.toml", "stack_limit = 8192\n", "")
        done = self.variants("--only=objects/inline", expect=3)["objects/inline"]
        self.assertIn("`stack_limit`", done["reason"])

    def test_each_planted_fault_costs_its_own_row(self):
        self.start_from("faults")
        variants = self.variants("--timeout", "0.5", expect=1)
        self.assert_each_fault_costs_its_row(variants, 1234567, "faulted", "(8, 8, 8, 8) bytes")

    def test_each_way_to_write_a_callee_computes_the_same_across_every_boundary(self):
        self.start_from("spellings")
        self.assert_all_measured(self.variants("--seconds", "0.01"))

    def test_cudas_functions_meet_the_reference_of_their_stand_ins(self):
        self.start_from("intrinsics")
        self.assertEqual(self.variants()["intrinsics/rdc"]["checked"], 4096)

    def test_debugging_variables_and_a_large_stack_leave_the_gate_working(self):
        self.start_from("faults")
        self.append('large-stack = ["-DLARGE_STACK"]')
        debugging = {
            "CUDA_LAUNCH_BLOCKING": "1",
            "CUDA_SCALE_LAUNCH_QUEUES": "0.25x",
            "CUDA_FORCE_PTX_JIT": "1",
            "CUDA_MODULE_LOADING": "LAZY",
        }
        result = self.result(*self.RUN, "--only=*=large-stack", env=os.environ | debugging)
        variants = by_name(result)
        self.assert_all_measured(variants)
        self.assertEqual([text for text in result["warnings"] if "queued ahead" in text], [])
        tick = variants["faults/inline"]["tick_ns"]
        self.assertGreater(tick, 0)
        for time_ns in variants["faults/inline"]["samples_ns"][0]:
            self.assertAlmostEqual(time_ns / tick, round(time_ns / tick), delta=0.1)

    def test_shards_are_timed_and_merged(self):
        self.start_from("sweep")
        for index in (1, 2):
            self.callcost(*self.RUN, f"--shard={index}/2", "--need-gpu", f"--json={index}.json")
        variants = by_name(self.result("merge", "1.json", "2.json"))
        self.assertEqual(list(variants), self.names())
        self.assert_all_measured(variants)
        for variant in variants.values():
            self.assertEqual(variant["ratio"]["to"], variant["baseline"])
            self.assertEqual(variant["device"]["uuid"], devices()[0]["uuid"])

    def test_every_axis_and_boundary_is_verified_and_timed(self):
        self.start_from("features")
        own = devices()[0]["arch"]
        foreign = "sm_75" if own != "sm_75" else "sm_80"
        self.append(
            '[workloads.features.axes]\nboundaries = ["jit-lto"]\nblock = [64]\n'
            'flags = { cap = ["-maxrregcount=24"] }\nparameters = { DEGREE = [5] }'
        )
        only = [
            "features/*[a-z]",
            "*/DEGREE=5",
            "*lto/block=64",
            "*lto/nvcc=*[0-9]-2",
            f"*lto/arch={foreign}",
        ]
        other = self.folder / "nvcc"
        other.write_text(f'#!/bin/sh\nexec "{NVCC}" "$@"\n')
        other.chmod(0o755)
        variants = self.variants(
            *(
                "--arch",
                own,
                "--arch",
                foreign,
                "--nvcc",
                NVCC,
                "--nvcc",
                other,
                "--seconds",
                "0.01",
            ),
            *(f"--only={pattern}" for pattern in only),
        )
        for name in [name for name in variants if foreign in name]:
            self.assertIn("does not run on this", variants.pop(name)["reason"])
        self.assert_all_measured(variants)
        self.assertEqual(
            variants["features/rdc/DEGREE=5"]["ratio"]["to"], "features/inline/DEGREE=5"
        )
        self.assertEqual(variants["features/jit-lto"]["checked"], 1_000_003)

    def test_npy_data_and_the_baseline_as_reference(self):
        self.start_from("faults")
        self.edit("experiment.toml", "elements = 3_000_001\n", "")
        self.edit("experiment.toml", "uniform = [1, 2]", 'from = "values.npy"')
        self.edit("experiment.toml", '"exact_scale"', '"scaled.npy"')
        self.edit("experiment.toml", '"exact_sign"', '"baseline"')
        write_npy(self.experiment / "values.npy", "<f4", (1000,), "f", range(1000))
        write_npy(self.experiment / "scaled.npy", "<f8", (1000,), "d", range(0, 3000, 3))
        only = ["--only", "*=wrong-constant", "--only", "*=slow", "--seconds", "0.01"]
        for reference in ("scaled.npy", "baseline"):
            self.edit("experiment.toml", '"scaled.npy"', f'"{reference}"')
            baseline, wrong, slow = self.variants(*only, expect=1).values()
            self.assertEqual((wrong["status"], slow["max_error"]), ("wrong", 0))
            self.assertAlmostEqual(wrong["max_error"], 9.99, places=2)
            self.assertEqual(baseline["max_error"], None if reference == "baseline" else 0)

    def test_a_new_experiment_is_explained_profiled_and_shrunk(self):
        self.start_new()
        variants = self.variants("--explain", "--seconds", "0.02")
        self.assert_all_measured(variants)
        explained = [variant for variant in variants.values() if "cause" in variant]
        self.assertTrue(explained)
        for variant in explained:
            self.assertAlmostEqual(sum(share or 0 for share in variant["cause"].values()), 1)
            self.assertEqual({control["status"] for control in variant["controls"]}, {"measured"})
            self.assertGreater(variant["remedies"][0]["time_ns"], 0)

        self.assertIn(
            "launched drag/rdc once", self.callcost(*self.RUN, "--profile", "drag/rdc").stderr
        )

        small = self.result(
            *self.RUN, "--only", "*/inline", "--memory-limit", "8", "--seconds", "0.02"
        )
        self.assertLess(small["groups"][0]["elements"], small["groups"][0]["requested_elements"])

    def test_work_that_only_inlining_removes_is_put_down_to_codegen(self):
        self.start_new()
        self.edit("experiment.toml", '"noinline", "rdc", "lto", "pointer"', '"rdc"')
        self.edit("experiment.toml", '"exact_step"', '"baseline"')
        unused = (
            "float x = v.x;\n#pragma unroll\nfor (int i = 0; i < 1000; ++i) x = x * drag + v.y;\n"
        )
        self.edit("callee.cu", "return make_float3(-drag * v.x,", f"{unused}return make_float3(x,")
        self.edit("kernel.cu", "a.x * seconds", "seconds")
        cause = self.variants("--explain", "--seconds", "0.02")["drag/rdc"]["cause"]
        self.assertGreater(cause["codegen"], 0.7)

    def test_a_cold_l2_slows_a_kernel_that_waits_for_each_load(self):
        one_block = ["run", "--only=*/grid=1", "--memory-limit=8", "--seconds=0.02"]
        warm, cold = (
            self.result(*one_block, *mode)["variants"][-1] for mode in ([], ["--cold-l2"])
        )
        self.assertGreater(cold["time_low_ns"], warm["time_high_ns"])

    def test_host_code_that_crashes_costs_its_workload(self):
        self.start_new()
        self.edit(
            "reference.cpp", "  const double time", "  __builtin_trap();\n  const double time"
        )
        self.assertIn(
            "host code", self.variants("--only", "*/inline", expect=3)["drag/inline"]["reason"]
        )

    def test_ctrl_c_keeps_what_was_measured(self):
        saved = self.folder / "result.json"
        command = [CALLCOST, "run", "--only=*-chain/rdc", "--only=ecef-pressure/rdc", "--seconds=1"]
        with subprocess.Popen([*command, "--json", saved], stdout=subprocess.DEVNULL) as run:
            while not saved.exists() and run.poll() is None:
                time.sleep(0.01)
            run.send_signal(signal.SIGINT)
        self.assertEqual(run.returncode, 130)
        variants = by_name(json.loads(saved.read_text()))
        self.assertEqual(variants["ecef-chain/rdc"]["status"], "measured")
        self.assertEqual(variants["ecef-pressure/rdc"]["status"], "static")

    def test_calibrate_plants_real_slowdowns(self):
        for length in self.result("calibrate", "--trials", "2", "--seconds", "0.05")["lengths"]:
            self.assertEqual(length["trials"], 2)
            self.assertGreater(length["planted"][-1]["measured"], 0)


if __name__ == "__main__":
    if not devices():
        sys.exit(77)
    # Most of each test is compiling. The program itself has their timing take turns on the GPU.
    with ThreadPoolExecutor() as pool:
        cases = unittest.defaultTestLoader.loadTestsFromTestCase(OnGpu)
        results = list(pool.map(lambda case: unittest.TextTestRunner().run(case), cases))
    sys.exit(not all(result.wasSuccessful() for result in results))
