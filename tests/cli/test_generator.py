"""The generator by itself: what it makes of an experiment, with no compiler and no callcost."""

import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "variants" / "generator"))

from matrix import Toolchain, read_boundaries
from plan import make_plan, write_units
from settings import ExperimentError

DEFINITION = "twice(float x) { return x + x; }"
EXPERIMENT = """
[workloads.w]
callee = "callee.cu"
functions = ["twice"]
kernel = "kernel.cu"
elements = 64
block = 32
arguments = [{ output = "out", type = "float", reference = "baseline" }]
tolerance = 0
"""


def plan_of(more="", experiment=EXPERIMENT, target="cuda"):
    # The generator reads each path once, so each plan gets a folder of its own.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "callee.cu").write_text(f"__device__ float {DEFINITION}\n")
        (folder / "kernel.cu").write_text(
            "__global__ void k(float* out) {\n  out[0] = twice(out[1]);\n}\n"
        )
        (folder / "experiment.toml").write_text(experiment + more)
        toolchain = Toolchain(target, ["sm_90"], [("own", "nvcc")], {}, (), ())
        plan = make_plan(folder / "experiment.toml", toolchain, [])
        write_units(plan)
        return plan


def variants_of(more="", **options):
    return {variant["name"]: variant for variant in plan_of(more, **options).manifest["variants"]}


def recipe_of(boundary):
    return plan_of(f'boundaries = ["{boundary}"]').recipes[f"w/{boundary}"]


class Validation(unittest.TestCase):
    def test_a_mistake_is_refused_with_its_table_and_key(self):
        for more, message in [
            ("blok = 1", r"\[workloads.w\]: unknown key `blok`.\nDid you mean `block`"),
            ("about = 3", r"\[workloads.w\]: `about` has 3.\nIt takes a string"),
            ('boundaries = ["ltoo"]', r"`boundaries` names `ltoo`.*\nDid you mean `lto`"),
            ('boundaries = ["lto"]\nbaseline = "rdc"', "`baseline` names `rdc`"),
            ("axes = { blocks = [64] }", r"\[workloads.w.axes\]: unknown key `blocks`"),
            ("axes = { block = [64, 64] }", "two values of an axis get the same name"),
            ('axes = { flags = { "a b" = ["-O3"] } }', "`a b` cannot be a name"),
            (f"axes = {{ block = {list(range(1, 1000))} }}", "past the limit of 5000"),
            ('[workloads.v]\nlike = "u"', r"\[workloads.v\]: `like` names `u`"),
            ("[workloads.w]", "is not valid TOML"),
        ]:
            with self.subTest(more[:40]), self.assertRaisesRegex(ExperimentError, message):
                plan_of(more)

    def test_a_missing_key_or_workload_is_named(self):
        for experiment, message in [
            (EXPERIMENT.replace('kernel = "kernel.cu"', ""), "`kernel` is missing"),
            ("format = 1", "there is no workload"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ExperimentError, message):
                plan_of(experiment=experiment)


class Expansion(unittest.TestCase):
    def test_the_default_boundaries_are_all_but_jit_lto_and_compare_with_inline(self):
        variants = variants_of()
        self.assertEqual(list(variants), [f"w/{b}" for b in read_boundaries() if b != "jit-lto"])
        self.assertEqual({variant["baseline"] for variant in variants.values()}, {"w/inline"})

    def test_without_inline_the_first_boundary_is_the_baseline(self):
        self.assertEqual(variants_of('boundaries = ["rdc", "lto"]')["w/lto"]["baseline"], "w/rdc")

    def test_the_cpu_drops_the_boundaries_and_axes_that_it_lacks(self):
        more = 'boundaries = ["inline", "jit-lto"]\naxes = { block = [64], arch = ["sm_80"] }'
        self.assertEqual(len(variants_of(more)), 8)
        self.assertEqual(list(variants_of(more, target="cpu")), ["w/inline"])

    def test_axes_multiply_and_each_ratio_has_one_difference(self):
        variants = variants_of(
            'boundaries = ["inline", "rdc"]\n'
            'axes = { block = [32, 64], flags = { cap = ["-maxrregcount=32"] } }'
        )
        settings = ["", "/block=64", "/flags=cap", "/flags=cap/block=64"]
        self.assertEqual(
            {name: variant["baseline"] for name, variant in variants.items()},
            {f"w/inline{setting}": "w/inline" for setting in settings}
            | {f"w/rdc{setting}": f"w/inline{setting}" for setting in settings},
        )
        both = variants["w/rdc/flags=cap/block=64"]
        self.assertEqual((both["block"], both["flags"]), ([64, 1, 1], ("-maxrregcount=32",)))

    def test_an_axis_sweeps_only_the_boundaries_that_it_names(self):
        variants = variants_of(
            'boundaries = ["inline", "rdc"]\naxes = { block = [64], boundaries = ["rdc"] }'
        )
        self.assertEqual(list(variants), ["w/inline", "w/rdc", "w/rdc/block=64"])
        self.assertEqual(variants["w/rdc/block=64"]["baseline"], "w/inline")

    def test_each_value_of_a_parameter_has_its_own_group_and_macro(self):
        plan = plan_of('boundaries = ["inline"]\naxes = { parameters = { N = [1, 2] } }')
        self.assertEqual([group["name"] for group in plan.manifest["groups"]], ["w/N=1", "w/N=2"])
        self.assertIn("#define N 2\n", plan.recipes["w/inline/N=2"]["units"]["kernel"])

    def test_a_workload_inherits_from_the_one_that_it_is_like(self):
        variants = variants_of('boundaries = ["lto"]\n[workloads.v]\nlike = "w"\nblock = 64')
        self.assertEqual(
            {n: v["block"][0] for n, v in variants.items()}, {"w/lto": 32, "v/lto": 64}
        )


class Units(unittest.TestCase):
    def test_each_boundary_puts_the_callee_in_its_unit_and_has_its_link(self):
        expected = {
            "pasted": ([], "none"),
            **dict.fromkeys(["inline", "forceinline", "noinline"], (["kernel"], "none")),
            **dict.fromkeys(["pointer", "virtual"], (["kernel"], "none")),
            "rdc-same-unit": (["kernel"], "rdc"),
            **{boundary: (["callee"], boundary) for boundary in ("rdc", "lto", "jit-lto")},
        }
        for boundary in read_boundaries():
            with self.subTest(boundary):
                recipe = recipe_of(boundary)
                holders = [unit for unit, text in recipe["units"].items() if DEFINITION in text]
                self.assertEqual((holders, recipe["link"]), expected[boundary])

    def test_only_its_own_boundary_has_a_qualifier(self):
        for boundary in read_boundaries():
            with self.subTest(boundary):
                lines = "".join(recipe_of(boundary)["units"].values()).splitlines()
                head = "".join(line for line in lines if DEFINITION in line)
                found = [name for name in ("forceinline", "noinline") if f"__{name}__" in head]
                # A virtual function holds the callee's body, and does not call it.
                own = {
                    "forceinline": "forceinline",
                    "virtual": "forceinline",
                    "noinline": "noinline",
                }
                self.assertEqual(found, [own[boundary]] if boundary in own else [])

    def test_only_pasting_changes_a_call(self):
        for boundary in read_boundaries():
            with self.subTest(boundary):
                body = recipe_of(boundary)["units"]["kernel"].partition("__global__")[2]
                if boundary == "pasted":
                    self.assertIn("x + x", body)
                    self.assertNotIn("twice(", body)
                else:
                    self.assertIn("= twice(out[1])", body)


if __name__ == "__main__":
    unittest.main()
