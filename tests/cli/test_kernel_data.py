"""Buffers that are updated in place, symbols, structs and set-up kernels, and drafts of them."""

import subprocess
import sys
import tomllib
import unittest

from kernel_data import KernelDataTest
from support import NVCC, ROOT


class OnCpu(KernelDataTest):
    def test_each_kind_of_data_is_verified_and_each_planted_fault_costs_its_row(self):
        self.assert_data_is_as_described("--target=cpu")


class Mistakes(KernelDataTest):
    def assert_each_is_refused(self, workload, mistakes):
        self.start_from("data")
        toml = self.experiment / "experiment.toml"
        sound = toml.read_text()
        for old, new, *words in mistakes:
            with self.subTest(new or f"without {old}"):
                toml.write_text(sound)
                self.edit("experiment.toml", old, new)
                self.assert_refused([*self.RUN, "--no-gpu", f"--only={workload}/*"], *words)
        self.assertFalse((self.folder / "my build").exists())

    def test_arguments_that_do_not_fit_the_parameters(self):
        self.assert_each_is_refused(
            "update",
            [
                ('"half"', '"bfloat16"', "arguments.1.struct.1]", "field.x[i] is const __half"),
                ('"float4"', '"float[4]"', "arguments.1.struct.3]", "`offset = 16`"),
                ('value = 0, type = "pointer"', 'value = 0, type = "size_t"', "const float*"),
                ('  { value = 0, type = "pointer" },\n', "", "`arguments` has 3"),
                ('value = 0, type = "pointer"', 'value = 8, type = "pointer"', "0 for null"),
                ("fill = 0, ", "", "arguments.2]", "`bins` needs one origin"),
            ],
        )

    def test_symbols_that_are_missing_misspelt_or_of_another_type(self):
        steps = '{ symbol = "solver::steps", type = "int", value = 5 },'
        self.assert_each_is_refused(
            "symbols",
            [
                (
                    steps,
                    "",
                    "reads __constant__ solver::steps, which",
                    steps.replace("5", '"TODO"'),
                ),
                ('{ symbol = "source"', "# ", "reads __device__ source, which"),
                ("solver::steps", "steps", "symbols.1]", "Did you mean `solver::steps`?"),
                ('"int", value = 5', '"float", value = 5', "solver::steps is int"),
                ("length = 4", "length = 17", "68 bytes", "float[16], which has 64"),
            ],
        )

    def test_a_refusal_outlasts_a_second_run_and_follows_an_edit_of_the_source(self):
        self.start_from("data")
        run = [*self.RUN, "--no-gpu", "--only=symbols/inline"]
        self.callcost(*run)
        self.edit("relax.cuh", "bias = 0", "bias")
        self.assert_refused(run, "reads __constant__ bias")
        self.assert_refused(run, "reads __constant__ bias")

    def test_set_up_kernels_that_do_not_fit(self):
        self.assert_each_is_refused(
            "objects",
            [
                ('"make_shape"', '"make_shapes"', "setup.1]", "Did you mean `make_shape`?"),
                ("bytes = 8", "bytes = 4", "arguments.1]", "which has 8"),
                ('["states",', '["state",', "setup.2]", "Did you mean `states`?"),
                ('["states",', '["y",', "setup.2]", "`y` is an output"),
                (
                    'output = "y", type = "float", reference = "sampled"',
                    'scratch = "y", bytes = 4',
                    "no buffer is checked",
                ),
                ("stack_limit = 8192", "stack_limit = 1_000_000", "`stack_limit` has"),
            ],
        )

    def test_the_built_in_experiments_pass_the_check_that_a_run_spares_them(self):
        generate = [sys.executable, "-B", ROOT / "variants/generator/generate.py", "--arch=sm_90"]
        for name in ("geodetic", "calibration"):
            toml = ROOT / "variants" / name / "experiment.toml"
            checks = [f"--check={each}" for each in tomllib.loads(toml.read_text())["workloads"]]
            subprocess.run(
                [*generate, "--experiment", toml, "--nvcc", "own", NVCC, *checks], check=True
            )


class Drafts(KernelDataTest):
    SOURCE = """#include "body.cuh"
__constant__ float drag;
template <typename Real> __device__ Real slow(Real v) { return v * drag; }
struct Step { const Body* from; float2 dt; Body* to; };
template <typename Real> __global__ void advance(Step step, Real* speed, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    speed[i] = slow(speed[i]);
    step.to[i] = {step.from[i].mass, step.from[i].x + step.dt.x * speed[i]};
  }
}
__global__ void other(float*) {}
"""

    def setUp(self):
        super().setUp()
        project = self.folder / "a project"
        project.mkdir()
        (project / "step.cu").write_text(self.SOURCE)
        (project / "body.cuh").write_text("struct Body { float mass; double x; };\n")
        self.new = ("new", "my experiment", "--from", "a project/step.cu")

    def test_a_draft_runs_once_what_it_marks_is_filled_in(self):
        self.callcost(*self.new, "--entry", "advance<float>")
        self.assertEqual((self.experiment / "step.cu").read_text(), self.SOURCE)
        draft = tomllib.loads((self.experiment / "experiment.toml").read_text())
        advance = draft["workloads"]["advance"]
        self.assertEqual((advance["functions"], advance["callee"]), (["slow"], "step.cu"))
        self.assertEqual(
            advance["arguments"][0]["struct"][0],
            {"input": "from", "type": ["float", "double"], "uniform": [0, 1]},
        )
        self.assert_refused([*self.RUN, "--target=cpu"], "is still TODO")
        self.edit("experiment.toml", 'elements = "TODO"', "elements = 1000")
        self.edit("experiment.toml", '"TODO", type = "float[2]"', '[0.1, 0], type = "float[2]"')
        self.edit("experiment.toml", '"float", value = "TODO"', '"float", value = 0.5')
        self.assert_all_measured(self.variants("--target=cpu", "--seconds=0.01", "--only=*/rdc"))

    def test_a_file_that_gives_no_draft_leaves_nothing_behind(self):
        self.assert_refused([*self.new, "--entry", "advanec"], "has no kernel `advanec`")
        (self.folder / "a project/body.cuh").unlink()
        self.assert_refused(self.new, "does not compile", "body.cuh", "--include")
        self.assertFalse(self.experiment.exists())


if __name__ == "__main__":
    unittest.main()
