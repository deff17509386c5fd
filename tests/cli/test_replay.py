"""An audit's replay, with the real replay library on a simulated GPU."""

import os
import re
import unittest

from projects import SmallProject, builds_of
from support import FIXTURES, ROOT, toolkit_folder

PROJECT = {
    "step.cu": "__device__ unsigned step(unsigned x) { return x; }\n",
    "main.cu": """__device__ unsigned step(unsigned);
__device__ unsigned gain;
__global__ void advance(unsigned* data, int count) { data[count] += step(gain); }
int main() { cudaMemcpyToSymbol(gain, "abc", 4); advance<<<1, 1>>>(nullptr, 0); }
""",
}


class Simulated(SmallProject):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.with_fake_gpu()
        sources = FIXTURES / "simulated_gpu"
        compiler = ("g++", "-std=c++20", "-I", toolkit_folder() / "include", "-I", ROOT / "harness")
        needed = re.findall(r"EACH\((cu\w+)\)", (ROOT / "harness/cuda/driver.hpp").read_text())
        (cls.home / "names.cpp").write_text(f"#include <cuda.h>\nNAMES {' '.join(needed)}\n")
        mapped = cls.command(*compiler, "-E", "-P", cls.home / "names.cpp").rpartition("NAMES")[2]
        (cls.home / "rest.c").write_text(
            "".join(
                f"__attribute__((weak)) int {name}() {{ return 0; }}\n" for name in mapped.split()
            )
        )
        driver = cls.home / "libcuda.so.1"
        parts = (sources / "driver.cpp", "-x", "c", cls.home / "rest.c")
        cls.command(
            *compiler, "-w", "-shared", "-fPIC", "-Wl,-soname=libcuda.so.1", *parts, "-o", driver
        )
        cls.simulator = cls.home / "simulator"
        # The old kind of path comes before LD_LIBRARY_PATH, which may hold a real driver.
        linking = (driver, f"-Wl,--disable-new-dtags,-rpath={cls.home}", "-o", cls.simulator)
        cls.command(*compiler, sources / "program.cpp", *linking)
        for name, text in PROJECT.items():
            (cls.project / name).write_text(text)
        build = ("nvcc", "-arch=sm_90", "-rdc=true", "main.cu", "step.cu", "-o", "app")
        cls.command(os.environ["CALLCOST"], "record", "--output", "../build.json", "--", *build)

    def lto_of(self, *words, options=(), fault="", pinned=False):
        """The lto build, and its kernel."""
        self.last = self.audit(
            *("../build.json", "--only=lto", "--moves=0", "--seconds=0", *options),
            *("--", self.simulator, "./app", *words),
            program=self.program,
            env=self.environment
            | {"SIMULATED_FAULT": fault}
            | ({"SIMULATED_PINNED": "1"} if pinned else {}),
        )
        lto = builds_of(self.last)["lto"]
        return lto, lto["kernels"][0]

    def assert_falls_back(self, cause, *words, **options):
        lto, row = self.lto_of(*words, **options)
        self.assertIn(cause, row["replay_obstacle"])
        self.assertEqual((lto["timed_by"], row["timed_by"], row["memory"]), ("runs", "runs", None))
        self.assertAlmostEqual(lto["ratio"]["value"], 0.5, delta=0.001)
        self.assertIn(cause, self.last["text"])

    def test_three_launches_stand_for_all_and_runs_confirm_the_gain(self):
        lto, row = self.lto_of()
        own = self.last["builds"][0]["kernels"][0]
        self.assertEqual((row["timed_by"], row["memory"], row["launches"]), ("replay", "same", 6))
        self.assertEqual((own["replayed_launches"], own["traced_ns"] // 100), (3, 6300))
        # Each reading holds 4 µs of launch, which would make this 0.52.
        self.assertAlmostEqual(row["ratio"]["value"], 0.5, delta=0.002)
        self.assertAlmostEqual(own["time_ns"], 630_000, delta=1000)
        self.assertEqual((lto["confirmation"]["verdict"], lto["caveats"]), ("faster", []))
        self.assertEqual(lto["output_differences"], [])
        self.assertIn("Whole-program runs confirm a gain", self.last["text"])

    def test_a_gain_that_the_builds_own_run_lacks_is_timed_by_runs_and_not_recommended(self):
        lto, row = self.lto_of("no-gain")
        self.assertIn("ratio of 0.50, and the build's own run about 1.01", row["replay_obstacle"])
        self.assertEqual((lto["timed_by"], lto["ratio"]["verdict"]), ("runs", "slower"))
        self.assertFalse(self.last["advice"][0]["recommended"])

    def test_runs_that_clearly_differ_from_replay_take_its_place(self):
        lto, row = self.lto_of("less-gain")
        self.assertRegex(lto["caveats"][0], "runs give it a ratio of 0.530 .*, and replay 0.500")
        self.assertEqual((lto["timed_by"], row["timed_by"]), ("runs", "runs"))
        self.assertIn("1.887 times as fast", self.last["advice"][0]["summary"])

    def test_pinned_memory_is_restored_but_not_what_the_host_wrote_there(self):
        _, row = self.lto_of(pinned=True, options=["--timing=replay"])
        self.assertEqual((row["timed_by"], row["memory"]), ("replay", "same"))
        self.assert_falls_back(
            "pinned memory that it can reach changed", "keeps", pinned=True, fault="host"
        )
        self.assertGreater(int((self.project / "last-word").read_text()), 100)

    def test_a_build_that_leaves_other_values_is_timed_and_says_where(self):
        _, row = self.lto_of(fault="value", options=["--timing=replay"])
        self.assertEqual((row["memory"], row["ratio"]["verdict"]), ("differs", "faster"))
        self.assertIn("other values in GPU memory after advance", self.last["advice"][0]["summary"])
        self.assertEqual(
            row["memory_difference"], "3 of the 16,008 bytes of allocation 1 (parameter 1)"
        )

    def test_a_build_that_faults_in_replay_costs_only_its_own_replay(self):
        self.assert_falls_back("the kernel faulted", fault="fault")
        self.assertEqual(self.last["builds"][0]["kernels"][0]["timed_by"], "replay")

    def test_what_replay_cannot_do_faithfully_gets_whole_program_runs(self):
        for word, cause in {
            "graph": "it is launched from a graph",
            "managed": "the program uses managed memory",
            "points": "it can reach a pointer to the variable gain",
            "notices": "if only by a time that it prints: standard output has",
        }.items():
            with self.subTest(word):
                self.assert_falls_back(cause, word)

    def test_a_named_method_is_the_only_one(self):
        lto, row = self.lto_of("graph", options=["--timing=replay", "--explain"])
        self.assertIn("nothing to explain", self.last["text"])
        self.assertEqual((lto["status"], lto["ratio"], row["timed_by"]), ("static", None, None))
        lto, row = self.lto_of(options=["--timing=runs"])
        self.assertEqual((lto["timed_by"], row["replay_obstacle"]), ("runs", None))

    def test_explain_gives_a_cause_and_says_why_there_are_no_counters(self):
        page = self.home / "page.html"
        self.lto_of(options=["--timing=replay", "--explain", "--html", page])
        own = self.last["builds"][0]["kernels"][0]
        self.assertEqual((own["cause"]["against"], own["cause"]["occupancy"]), ("lto", 0))
        self.assertEqual((set(own["counters"].values()), own["executed_calls"]), ({None}, None))
        for text in self.last["text"], page.read_text():
            self.assertIn("Lost occupancy is no part of that", text)
            self.assertIn("The calls in advance(unsigned int*, int) could not be counted", text)

    def tune_on_one_unit(self, fault=""):
        self.write(
            {
                "one.cu": PROJECT["step.cu"]
                .replace("x; }", "x * x + 1; }")
                .replace("unsigned step", "__noinline__ unsigned step")
                + PROJECT["main.cu"]
            }
        )
        if not (self.project / "one").exists():
            build = ("nvcc", "-arch=sm_90", "one.cu", "-o", "one")
            self.callcost("record", "--output", "../one.json", "--", *build, env=self.environment)
        return self.audit(
            *("../one.json", "--only=inline:*", "--", self.simulator, "./one"),
            verb="tune",
            program=self.program,
            env=self.environment | {"SIMULATED_FAULT": fault},
        )

    def test_tune_replays_cubins_and_links_only_the_winner(self):
        for fault, cause in ("fault", "the kernel faulted"), ("value", "in 3 of the 16,008 bytes"):
            result = self.tune_on_one_unit(fault)
            trial = builds_of(result)["inline:step"]
            self.assertEqual((trial["status"], result["advice"]), ("wrong", []))
            self.assertIn(cause, trial["reason"])
        self.assertIn("Trial 1 would be better, but it changes", result["text"])
        made = {path.suffix for path in (self.home / "our cache/inline").glob("*/one*")}
        self.assertEqual(made, {".cubin"})
        result = self.tune_on_one_unit()
        trial = builds_of(result)["inline:step"]
        self.assertEqual(
            (trial["timed_by"], trial["confirmation"]["verdict"]), ("replay", "faster")
        )
        self.assertAlmostEqual(trial["ratio"]["value"], 0.5, delta=0.002)
        self.assertIn("and GPU memory after the replayed launches", result["advice"][0]["summary"])

    def test_options_that_contradict_each_other_are_refused(self):
        for options, cause in (
            (["--timing=fast", "--", "./app"], "there is no --timing fast"),
            (["--explain"], "need a command"),
            (["--explain", "--timing=runs", "--", "./app"], "which --timing runs does not"),
            (["--timing=replay", "--against=app", "--", "./app"], "which --against does not"),
        ):
            self.assert_audit_refused(["../build.json", *options], cause)


if __name__ == "__main__":
    unittest.main()
