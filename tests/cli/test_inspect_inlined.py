"""`inspect --inlined`, on code that the real compiler has just built."""

import json
import os
import re
import subprocess
import unittest
from collections import Counter
from pathlib import Path
from unittest import mock

from support import NVCC, CliTest, toolkit

KERNEL = """__device__ __forceinline__ float wave(float x) { return sinf(x) * cosf(3 * x); }
template <int N> __device__ __forceinline__ float blend(const float* p, int n) {
  float v[N];
  for (int j = 0; j < N; ++j) v[j] = p[threadIdx.x + 32 * j];
#pragma unroll 1
  for (int i = 0; i < n; ++i) for (int j = 0; j < N; ++j) v[j] = v[j] * v[(j + 1) % N] + 1;
  float sum = 0;
  for (int j = 0; j < N; ++j) sum += v[j];
  return sum;
}
__device__ float outer(float x) { return wave(x) + 1; }
__global__ void k(float* o, int model, int n) {
  o[threadIdx.x] = model ? blend<4>(o, n) : blend<40>(o, n);
  o[1] = wave(o[2]);
  o[3] = outer(o[4]);
}
"""
UNIT = """static __device__ float {0}_one(float x) {{ return x * x + 1; }}
static __device__ float {0}_the_other(float x) {{ return {0}_one(x) / x; }}
__device__ float {0}(float x) {{ return {0}_the_other(x) - 2; }}
"""
NESTED = """__device__ float inner(float x) { return x * x + 1; }
ARGUMENT
__device__ void user(volatile float* p, float x) {
  if (threadIdx.x == 1) {
    x = inner(x);
    x = x * x + 5;
    x = x * x + 5;
    x = x * x + 5;
    x = x * x + 5;
    *p = x;
  }
}
__global__ void k(float* p, float x) { user(p, argument(x)); }
"""
SHAPES = """struct Shape { __device__ virtual float area() const = 0; };
struct Disc : Shape { __device__ float area() const override { return 3; } };
struct Box : Shape { __device__ float area() const override { return 4; } };
__global__ void make(Shape** shapes) { shapes[0] = new Disc; shapes[1] = new Box; }
__global__ void k(Shape** shapes, const int* keys, float* o) {
  float bins[48] = {};
  for (int i = 0; i < 99; ++i) bins[keys[i] % 48] += shapes[i]->area();
  o[threadIdx.x] = bins[threadIdx.x % 48];
}
"""


class Inlined(CliTest):
    def build(self, files, *flags, nvcc=NVCC, output="k.cubin", arch="sm_80"):
        for name, text in files.items():
            (self.folder / name).write_text(text)
        subprocess.run(
            [nvcc, f"-arch={arch}", *flags, *files, "-o", output], cwd=self.folder, check=True
        )
        (self.row,) = self.result("inspect", output, "--only=k", "--inlined")["kernels"]
        return {each["function"].split("(")[0]: each for each in self.row["inlined"] or []}

    def said(self, *arguments):
        return " ".join(self.callcost(*arguments).stdout.split())

    def assert_kernel_is_read(self, nvcc):
        functions = self.build({"k.cu": KERNEL}, "-cubin", "-lineinfo", nvcc=nvcc)
        self.assertEqual(
            {name: each["copies"] for name, each in functions.items()},
            {"wave": 2, "outer": 1, "float blend<4>": 1, "float blend<40>": 1},
        )
        self.assertGreater(
            functions["outer"]["instructions"], 0.3 * functions["wave"]["instructions"]
        )
        inner, outer = reversed(self.row["register_peak"])
        self.assertEqual((outer["line"], inner["function"][:15]), (13, "float blend<40>"))
        self.assertTrue(40 < self.row["most_live_registers"] <= self.row["registers"])
        return functions

    def test_each_instruction_goes_to_the_function_whose_lines_nvdisasm_gives_it(self):
        functions = self.assert_kernel_is_read(NVCC)
        listing = subprocess.check_output(
            [os.environ["NVDISASM"], "-c", "-gi", self.folder / "k.cubin"], text=True
        )
        counts, chain, is_new = Counter(), set(), True
        for line in listing.splitlines():
            if "//## File" in line:
                chain = (set() if is_new else chain) | set(re.findall(r'k\.cu", line (\d+)', line))
                is_new = False
            elif re.match(r"\s+/\*[0-9a-f]{4}\*/", line):
                counts.update(chain)
                is_new = True
        self.assertEqual(functions["wave"]["instructions"], counts["1"])
        self.assertEqual(functions["outer"]["instructions"], counts["11"])
        self.assertEqual(self.row["inline_tree"][0]["instructions"], self.row["instructions"])
        self.assertRegex(
            self.said("inspect", "k.cubin", "--inlined"),
            r"in blend<40> at k.cu:\d, inlined into the kernel at k.cu:13",
        )

    def test_a_callee_that_starts_with_inlined_code_keeps_its_own_files_and_calls(self):
        # ptxas leaves such a function's file out of its line table, and miscounts the rows after.
        sources = {
            "a.cuh": "__device__ float square(float x) { return x * x + 1; }\n"
            "__device__ __noinline__ float leaf(float x) { return __sinf(x); }\n"
            "__device__ __noinline__ float first(float x) {\n"
            "  return leaf(square(x)) * leaf(x);\n}\n",
            "b.cuh": "__device__ float cube(float x) { return x * x * x + 2; }\n"
            "__device__ __noinline__ float second(float x) {\n"
            "  const float y = leaf(square(x));\n"
            "  return cube(y) * x;\n}\n",
            "c.cuh": "__device__ float alone(float x) { return x * x + x; }\n"
            "__device__ __noinline__ float third(float x) { return leaf(alone(x)) * x; }\n",
        }
        for name, text in sources.items():
            (self.folder / name).write_text(text)
        kernel = "".join(f'#include "{name}"\n' for name in sources)
        kernel += "__global__ void k(float* p) { *p = third(second(first(square(*p)))); }\n"
        functions = self.build({"k.cu": kernel}, "-cubin", "-lineinfo", arch="sm_90")
        places = {
            call["caller"]: (call["file"] and Path(call["file"]).name, call["line"])
            for call in self.row["calls"]
            if call["callee"] == "leaf(float)"
        }
        # Nothing tells the file of `third`, and that of the function before it would be wrong.
        expected = {"first": ("a.cuh", 4), "second": ("b.cuh", 3), "third": (None, None)}
        self.assertEqual(places, {f"{name}(float)": at for name, at in expected.items()})
        tree = [(node["function"], node["depth"]) for node in self.row["inline_tree"]]
        self.assertIn(("cube(float)", 1), tree)
        self.assertEqual(
            (functions["square"]["instructions"], functions["alone"]["file"]), (3, None)
        )

    def test_a_callee_whose_first_row_is_written_twice_keeps_its_nesting(self):
        source = (
            "__device__ float inner(float x) { return __sinf(x); }\n"
            "__device__ float outer(float x) { return inner(x) * x; }\n"
            "__device__ __noinline__ float called(float x, float y) {\n"
            "  x += y;\n  return outer(x);\n}\n"
            "__global__ void k(float* p) { *p = called(p[0], p[1]); }\n"
        )
        functions = self.build({"k.cu": source}, "-cubin", "-lineinfo", arch="sm_90")
        tree = [(node["function"].split("(")[0], node["depth"]) for node in self.row["inline_tree"]]
        self.assertEqual(tree, [("k", 0), ("called", 0), ("outer", 1), ("inner", 2)])
        self.assertGreater(functions["outer"]["instructions"], functions["inner"]["instructions"])

    def test_functions_that_one_statement_calls_keep_their_own_instructions_and_files(self):
        # The argument is worked out inside `user`, for which ptxas then writes no name or file.
        argument = "__device__ float argument(float x) {\n" + "  x = x * x + 2;\n" * 3
        argument += "  return x;\n}\n"
        (self.folder / "a.cuh").write_text("\n" * 30 + argument)
        for file, text in ("k.cu", argument), ("a.cuh", '#include "a.cuh"\n'):
            functions = self.build(
                {"k.cu": NESTED.replace("ARGUMENT", text)}, "-cubin", "-lineinfo", arch="sm_90"
            )
            self.assertEqual(
                {n: (f["instructions"], Path(f["file"]).name) for n, f in functions.items()},
                {"user": (10, "k.cu"), "argument": (5, file), "inner": (1, "k.cu")},
            )

    def test_a_kernel_with_all_255_registers_has_its_live_ones_counted(self):
        functions = self.build({"k.cu": KERNEL.replace("40", "300")}, "-cubin", "-lineinfo")
        self.assertEqual(self.row["registers"], 255)
        self.assertTrue(240 < functions["float blend<300>"]["live_registers"] <= 253)

    def test_an_older_toolkits_code_takes_its_nvdisasm_from_path(self):
        nvcc = toolkit("12.1")
        with mock.patch.dict(os.environ, PATH=f"{os.environ['PATH']}:{nvcc.parent}"):
            self.assert_kernel_is_read(nvcc)

    def test_each_unit_of_a_link_keeps_its_own_names(self):
        units = {f"{name}.cu": UNIT.format(name) for name in ("first", "second")}
        units["k.cu"] = (
            "__device__ float first(float), second(float);\n"
            "__global__ void k(float* o) { *o = first(*o) * second(o[1]); }\n"
            "int main() { k<<<1, 1>>>(nullptr); }\n"
        )
        functions = self.build(units, "-rdc=true", "-lineinfo", output="app")
        for name in ("first", "second"):
            self.assertTrue(functions[name]["is_called"])
            for inlined, line in ((f"{name}_one", 1), (f"{name}_the_other", 2)):
                self.assertEqual(os.path.basename(functions[inlined]["file"]), f"{name}.cu")
                self.assertLessEqual(functions[inlined]["line"], line)

    def test_an_indirect_calls_targets_and_the_lines_behind_a_stack_frame(self):
        self.build({"k.cu": SHAPES}, "-cubin", "-lineinfo")
        (call,) = self.row["calls"]
        self.assertEqual(set(call["targets"]), {"Disc::area() const", "Box::area() const"})
        self.assertEqual({each["line"] for each in self.row["stack_accesses"]} - {6}, {7, 8})
        for option in ("--inlined", "--spills"):
            self.assertRegex(self.said("inspect", "k.cubin", option), r"the kernel 0 4 k.cu:8")
        self.assertRegex(
            self.said("inspect", "k.cubin", "--calls"), r"at k.cu:7 may reach (Box|Disc)::area or"
        )

    def test_a_binary_with_no_lines_says_how_to_get_them(self):
        self.build({"k.cu": KERNEL}, "-cubin")
        self.assertIsNone(self.row["inlined"])
        self.assertIn("-lineinfo", self.callcost("inspect", "k.cubin", "--inlined").stderr)

    def test_a_saved_result_is_shown_again_and_drawn_but_not_if_its_tree_is_broken(self):
        self.build({"k.cu": KERNEL}, "-cubin", "-lineinfo")
        self.callcost("inspect", "k.cubin", "--inlined", "--json", "k.json")
        self.assertIn("inlined into the kernel", self.said("report", "k.json"))
        self.callcost("report", "k.json", "--chart", "inlined/1", "--svg", "k.svg")
        self.assertRegex((self.folder / "k.svg").read_text(), r">outer<[\s\S]*>wave<")
        saved = json.loads((self.folder / "k.json").read_text())
        saved["kernels"][0]["inline_tree"][1]["depth"] = 5
        (self.folder / "k.json").write_text(json.dumps(saved))
        self.assert_refused(["report", "k.json"], "inline_tree is no tree")


if __name__ == "__main__":
    unittest.main()
