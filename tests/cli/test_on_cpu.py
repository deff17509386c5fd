"""The matrix through the host compiler, with the real harness."""

import json
import os
import re
import subprocess
import unittest

from experiments import ExperimentTest, by_name
from support import FIXTURES

NO_GPU = {"env": os.environ | {"CUDA_VISIBLE_DEVICES": ""}}


def thread_loop_of(library):
    """The opcodes around its call of the kernel."""
    listing = subprocess.check_output(["objdump", "-dC", "--no-show-raw-insn", library], text=True)
    (body,) = re.findall(r"<void callcost::run_threads<[^\n]*>:\n(.*?)\n\n", listing, re.DOTALL)
    opcodes = re.findall(r":\t(\S+)", body)
    call = next(place for place, opcode in enumerate(opcodes) if opcode in ("call", "blr"))
    return tuple(opcodes[call - 5 : call + 3])


class OnCpu(ExperimentTest):
    def on_cpu(self, *arguments, **options):
        return self.variants("--target=cpu", "--seconds=0.02", *arguments, **options)

    def test_each_boundary_and_each_workload_of_the_built_in_case(self):
        only = ["tiny-chain", "*/inline", "ecef-discarded/rdc"]
        done = self.callcost(
            *("run", "--target=cpu", "--build-dir=build", "--json=cpu.json"),
            *(f"--only={pattern}" for pattern in only),
        )
        variants = by_name(json.loads((self.folder / "cpu.json").read_text()))
        self.assert_all_measured(variants)
        self.assertEqual(
            {(v["target"], v["registers"]) for v in variants.values()}, {("cpu", None)}
        )
        chain = {v["boundary"]: v for v in variants.values() if v["workload"] == "tiny-chain"}
        self.assertEqual(chain["pointer"]["ratio"]["verdict"], "slower")
        self.assertEqual(
            {name: [call["kind"] for call in v["calls"]] for name, v in chain.items()},
            dict.fromkeys(["pasted", "inline", "forceinline", "rdc-same-unit", "lto"], [])
            | dict.fromkeys(["noinline", "rdc"], ["user"])
            | dict.fromkeys(["pointer", "virtual"], ["indirect"]),
        )
        loops = {thread_loop_of(self.folder / v["library"]) for v in chain.values()}
        self.assertEqual(len(loops), 1)
        call = chain["rdc"]["calls"][0]
        self.assertEqual((call["callee"], call["line"]), ("nudge(float, float)", 12))
        self.assertNotEqual(chain["rdc"]["code_hash"], chain["inline"]["code_hash"])
        self.assertLess(variants["ecef-f64/inline"]["max_error"], 1e-8)
        self.assertTrue(variants["ecef-discarded/inline"]["work_eliminated"])
        self.assertFalse(variants["ecef-discarded/rdc"]["work_eliminated"])
        self.assertIsNone(variants["ecef-discarded/rdc"]["ratio"])
        self.assertIn("tiny-chain on the CPU", done.stdout)
        self.assertRegex(self.callcost("report", "cpu.json").stdout, "^CPU timings, recorded on")
        sass = ["--sass", "tiny-chain/inline", "tiny-chain/rdc"]
        self.assert_refused(["report", "cpu.json", *sass], "no SASS", "variant.asm")
        self.callcost("diff", "cpu.json", "cpu.json", "--fail-on", "time>1%")

    def test_each_planted_fault_costs_its_own_row(self):
        self.start_from("faults")
        self.edit("kernel.cu", "1234567", "1234")
        variants = self.on_cpu("--timeout=0.2", expect=1)
        self.assert_each_fault_costs_its_row(variants, 1234, "crashed", "one argument for each")

    def test_an_input_that_changed_while_timing_leaves_no_time(self):
        self.start_from("faults")
        self.edit("kernel.cu", "1234567", "1234")
        self.append('changes-input-once = ["-DCHANGES_INPUT_ONCE"]')
        variants = self.variants("--target=cpu", "--only=*=changes-input-once", expect=1)
        self.assertEqual(len(variants), 2)
        for variant in variants.values():
            self.assertIsNone(variant["time_ns"])
            self.assertIn("changed an input", variant["reason"])

    def test_templates_namespaces_and_axes(self):
        self.start_from("features")
        self.append(
            'cpu_elements = 1001\n[workloads.features.axes]\nboundaries = ["inline", "jit-lto"]\n'
            'block = [64]\nflags = { cap = ["-maxrregcount=24"], exact = ["-fmad", "false"] }'
        )
        variants = self.on_cpu()
        self.assert_all_measured(variants)
        self.assertEqual(
            [name.removeprefix("features/") for name in variants],
            ["inline", "noinline", "rdc", "lto", "pointer", "virtual", "inline/flags=exact"],
        )
        self.assertEqual(variants["features/inline/flags=exact"]["flags"], ["-ffp-contract=off"])
        self.assertEqual(variants["features/rdc"]["checked"], 1001)

    def test_the_stand_ins_for_cudas_functions_are_right(self):
        self.start_from("intrinsics")
        self.assertEqual(self.on_cpu()["intrinsics/rdc"]["checked"], 4096)

    def test_with_no_gpu_a_plain_run_adds_cpu_rows(self):
        self.start_new()

        def rows(*options):
            result = self.result(*self.RUN, "--only=*/rdc", "--seconds=0.02", *options, **NO_GPU)
            return [(v["target"], v["boundary"], v["status"]) for v in result["variants"]]

        static = [("cuda", "rdc", "static")]
        timed = [("cpu", "inline", "measured"), ("cpu", "rdc", "measured")]
        self.assertEqual(rows(), static + timed)
        self.assertEqual(len(self.result("inspect", "my build/static.json")["kernels"]), 1)
        self.assertEqual(rows("--no-gpu"), static)
        self.assertEqual(rows("--target=cuda"), static)
        self.assertEqual(rows("--target=cpu", "--no-gpu"), [("cpu", "rdc", "static")])

    def test_a_kernel_that_needs_a_gpu_fails_only_where_the_cpu_was_asked_for(self):
        self.start_new()
        self.edit(
            "kernel.cu", "  const Particle particle", "  __syncthreads();\n  const auto particle"
        )
        result = self.result(*self.RUN, "--only=*/inline", **NO_GPU)
        self.assertEqual([v["target"] for v in result["variants"]], ["cuda"])
        self.assertIn("need a GPU", result["warnings"][0])
        reason = self.on_cpu("--only=*/inline", expect=3)["drag/inline"]["reason"]
        self.assertRegex(reason, r"kernel.cu:8.*need a GPU")

    def test_code_that_differs_on_the_cpu_is_wrong_there_and_the_run_says_why(self):
        self.start_new()
        self.edit("callee.cu", "8500.0f", "(1 + 8499.0f * ON_GPU)")
        callee = self.folder / "my experiment/callee.cu"
        choice = "#ifdef __CUDA_ARCH__\n#define ON_GPU 1\n#else\n#define ON_GPU 0\n#endif\n"
        callee.write_text(choice + callee.read_text())
        shown = self.callcost(*self.RUN, "--only=*/inline", expect=1, **NO_GPU).stdout
        self.assertIn("__CUDA_ARCH__", shown)
        self.assertNotIn("Nothing was run or timed", shown)

    def test_a_lost_call_is_caught(self):
        self.start_new()
        self.append('flags = ["-Xcompiler=-flto"]')
        self.assertTrue(self.on_cpu("--no-gpu", "--only=*/rdc", expect=1)["drag/rdc"]["lost_call"])

    def test_a_host_option_may_follow_its_flag_as_a_word_of_its_own(self):
        self.start_new()
        self.append('flags = ["--compiler-options", "-Wall", "-Xcompiler", "-O2", "-D", "FAST"]')
        variant = self.on_cpu("--no-gpu", "--only=*/inline")["drag/inline"]
        self.assertEqual(variant["flags"], ["-Wall", "-O2", "-DFAST"])

    def test_only_a_kernel_that_is_told_its_size_gets_a_smaller_one(self):
        self.start_new()
        self.edit("experiment.toml", "4_194_304", "40_000")
        only = ("--no-gpu", "--only=*/inline")
        self.assertEqual(self.on_cpu(*only)["drag/inline"]["elements"], 10_000)
        self.edit("experiment.toml", '"elements"', "40_000")
        self.assertEqual(self.on_cpu(*only)["drag/inline"]["elements"], 40_000)

    def test_a_stored_result_with_cpu_rows_opens(self):
        shown = self.callcost("report", FIXTURES / "format-1/cpu.json").stdout
        self.assertRegex(shown, r"(?s)^Static figures.*drag on the CPU.*CPU time")

    def test_options_for_a_gpu_are_refused(self):
        self.assert_refused(["run", "--target=cpu", "--explain"], "--explain is for a GPU")
        self.assert_refused(["run", "--target=gpu"], "cuda or cpu")


if __name__ == "__main__":
    unittest.main()
