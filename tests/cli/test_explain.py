"""`run --explain` with real builds of the controls and a scripted harness."""

import json
import os
import unittest

from experiments import FakeGpuTest, by_name
from support import FIXTURES, toolkit

SLOWER = {"w/rdc": 2e6}
COUNTED = {
    "executed_instructions": 2_000_000,
    "local_load_bytes": 0,
    "local_store_bytes": 4096,
    "achieved_occupancy": 0.5,
    "instruction_fetch_stalls": 0.25,
}


def saved_bytes(row):
    return sum(spill["store_bytes"] for spill in row["spills"] if spill["kind"] == "save")


class Explain(FakeGpuTest):
    def explain(self, script, *options):
        environment = os.environ | {"FAKE_GPU": json.dumps(script)}
        done = self.callcost(*self.RUN, "--explain", "--json=saved.json", *options, env=environment)
        self.prose = " ".join(done.stdout.split())
        self.assertLessEqual(max(map(len, done.stdout.splitlines())), 100)
        return by_name(json.loads((self.folder / "saved.json").read_text()))

    def write_plain(self):
        """The tests that use it share its builds."""
        self.experiment = self.shared / "plain"
        self.RUN = ("run", self.experiment, "--build-dir", self.shared / "build")
        self.write(
            "__device__ float f(float x) { return x * x; }", "__device__ float f(float);", "f(x)"
        )

    def page(self):
        self.callcost("report", "saved.json", "--html", "page.html")
        return (self.folder / "page.html").read_text()

    def test_a_slower_variant_and_its_baseline_are_counted_and_no_other(self):
        self.write_plain()
        variants = self.explain(SLOWER, "--only=w/rdc", "--only=w/lto")
        self.assertEqual(variants["w/rdc"]["counters"], COUNTED)
        self.assertIsNone(variants["w/rdc"]["counters_reason"])
        self.assertEqual(variants["w/inline"]["counters"]["executed_instructions"], 1_000_000)
        self.assertNotIn("counters", variants["w/lto"])
        row = "w/rdc 2.00 M (2.00x) 0 B 4.10 kB (1.00x) 50% 0.25"
        self.assertIn(row, self.prose)
        self.assertIn(row, " ".join(self.callcost("report", "saved.json").stdout.split()))
        self.assertIn("2.00 M (2.00x)", self.page())

    def assert_uncounted(self, variants, words):
        for name in ("w/inline", "w/rdc"):
            self.assertEqual(variants[name]["counters"], dict.fromkeys(COUNTED))
            self.assertIn(words, variants[name]["counters_reason"])
            self.assertEqual(variants[name]["status"], "measured")
        self.assertIn("unexplained", variants["w/rdc"]["cause"])
        self.assertEqual(self.prose.count("The counters could not be read"), 1)
        self.assertNotIn("fetch stalls", self.prose)

    def test_counters_that_cannot_be_read_are_null_and_cost_nothing_else(self):
        self.write_plain()
        for does, words in [("Ask for them.", "Ask for them."), ("crashes", "under the profiler")]:
            with self.subTest(does):
                variants = self.explain(SLOWER | {"counters": does}, "--only=w/rdc")
                self.assert_uncounted(variants, words)
                self.assertIn(words, self.page())

    def test_a_toolkit_with_no_cupti_is_sent_for_it(self):
        self.write_plain()
        variants = self.explain(SLOWER, "--only=w/rdc", f"--nvcc={toolkit('12.8')}")
        self.assert_uncounted(variants, "pip install")

    def test_an_argument_that_moves_to_local_memory_has_a_share_of_its_own(self):
        self.start_from("by_reference")
        script = {"remedy": 1e6, "empty call": 10e6, "but for addresses": 2e6, "sealed": 9e6}
        rdc = self.explain(script | {"walk/rdc": 11e6}, "--only=walk/rdc")["walk/rdc"]
        self.assertEqual(
            {name: round(share, 2) for name, share in rdc["cause"].items()},
            {"occupancy": 0, "call": 0.1, "codegen": 0.1, "by_reference": 0.7, "unexplained": 0.1},
        )
        values, sealed, calling = (control["stack_bytes"] for control in rdc["controls"][-3:])
        self.assertGreater(rdc["stack_bytes"], 0)
        self.assertEqual((values, sealed, calling), (0, rdc["stack_bytes"], rdc["stack_bytes"]))
        self.assertIn("About 70% of the extra time comes from arguments that moved", self.prose)
        self.assertIn("by_reference", self.page())

    def test_the_empty_function_saves_what_the_real_one_saves_by_every_route(self):
        callee = "__device__ float f(float x) { return sinf(x) / sqrtf(x) + cosf(x); }"
        self.write(callee, "__device__ float f(float);", "f(x)")
        names = ["w/rdc", "w/pointer", "w/virtual"]
        variants = self.explain(dict.fromkeys(names, 2e6), *(f"--only={name}" for name in names))
        for name in names:
            with self.subTest(name):
                real, calling = variants[name], variants[name]["controls"][-1]
                self.assertEqual(calling["status"], "measured", calling["reason"])
                self.assertAlmostEqual(saved_bytes(calling), saved_bytes(real), delta=8)
        self.assertGreater(saved_bytes(variants["w/pointer"]), 16)

    def test_the_controls_take_results_and_arguments_that_cannot_be_copied(self):
        callee = """
            struct Own {
              float value;
              __device__ Own(float x) : value(x) {}
              __device__ Own(Own&& other) : value(other.value) { other.value = 0; }
            };
            __device__ Own own(Own given, char scale) { return Own(sinf(given.value) / scale); }
            __device__ const float& low(const float& a, const float* b) {
              return a < *b ? a : *b;
            }
            __device__ float f(float x, float y) { return own(Own(x), 3).value + low(x, &y); }
        """
        self.write(callee, "__device__ float f(float, float);", "f(x, y)")
        self.edit("experiment.toml", '"f"', '["own", "low"]')
        pointer = self.explain({"w/pointer": 2e6}, "--only=w/pointer")["w/pointer"]
        self.assertIn("empty call", pointer["controls"][-1]["control"])
        self.assertEqual({control["reason"] for control in pointer["controls"]}, {None})

    def test_a_result_from_before_a_share_or_the_counters_shows_neither(self):
        text = self.callcost("report", FIXTURES / "format-1" / "run.json").stdout
        self.assertRegex(text, r"codegen +unexplained")
        self.assertNotIn("counters", text)


if __name__ == "__main__":
    unittest.main()
