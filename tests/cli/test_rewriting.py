"""Deriving each boundary from users' own CUDA."""

import json
import re
import unittest
from collections import Counter
from pathlib import Path

from experiments import ExperimentTest


def kinds(variant):
    return sorted(call["kind"] for call in variant["calls"] if call["kind"] != "helper")


class Spellings(ExperimentTest):
    """Of the experiment "spellings", whose kernels say how many calls each of their lines makes."""

    def setUp(self):
        super().setUp()
        self.start_from("spellings")

    def stated_calls(self, name):
        lines = (self.experiment / name).read_text().splitlines()
        counts = {n: re.search(r"// (\d)$", line) for n, line in enumerate(lines, start=1)}
        return {(name, number): int(found[1]) for number, found in counts.items() if found}

    def assert_every_call_crosses(self, workload, stated, more):
        boundaries = ("forceinline", "noinline", "rdc", *more)
        variants = self.static(*(f"--only={workload}/{name}" for name in boundaries))
        for variant in variants.values():
            made = Counter()
            for call in variant["calls"]:
                if call["kind"] != "helper":
                    made[Path(call["file"]).name, call["line"]] += call["sites"]
            boundary = variant["boundary"]
            with self.subTest(boundary):
                is_kept = boundary in ("noinline", "rdc", "pointer", "virtual")
                self.assertEqual(dict(made), stated if is_kept else {})
                kind = "indirect" if boundary in ("pointer", "virtual") else "user"
                self.assertLessEqual(set(kinds(variant)), {kind})
                # An overload that nothing calls must not weigh on the kernel.
                listing = (self.folder / variant["cubin"]).with_suffix(".sass").read_text()
                self.assertNotIn("callcost_overloadedd", listing)
        return variants

    def test_members_overloads_templates_and_macros_in_two_files(self):
        header = (self.experiment / "declared.cuh").read_text().splitlines()
        in_header = {
            ("declared.cuh", number): 1
            for number, line in enumerate(header, start=1)
            if "reveal" in line or "calls_from_header" in line
        }
        stated = self.stated_calls("two_files.cu") | in_header
        self.assert_every_call_crosses("two-files", stated, ["pointer"])

    def test_operators_functors_and_host_code_in_one_file(self):
        stated = self.stated_calls("one_file.cu")
        variants = self.assert_every_call_crosses("one-file", stated, ["lto", "virtual"])
        # Both units define the two arrays, and the link must keep one of each.
        self.assertEqual(variants["one-file/rdc"]["shared_bytes"], 2048)

    def test_virtual_and_recursive_callees(self):
        self.edit(
            "experiment.toml", '["inline", "noinline",', '["inline", "forceinline", "noinline",'
        )
        variants = self.static("--only", "indirect", expect=3)
        recursive = variants.pop("indirect/forceinline")
        self.assertRegex(recursive["reason"], r"a call is left: .* calls descend")
        self.assertFalse(recursive["lost_call"])
        for variant in variants.values():
            self.assertEqual((variant["status"], variant["calls_callee"]), ("static", True))
        self.assertEqual(set(kinds(variants["indirect/pointer"])), {"indirect"})

    def test_pasting_gives_the_code_of_inlining(self):
        inline, pasted = self.static("--only", "pasted").values()
        self.assertEqual(pasted["instructions"], inline["instructions"])

    def test_each_computes_what_its_baseline_does_on_the_cpu(self):
        only = ["*/rdc", "two-files/pointer", "one-file/virtual", "indirect/pointer", "*/pasted"]
        options = ["--target=cpu", "--seconds=0.01", *(f"--only={name}" for name in only)]
        self.assert_all_measured(self.variants(*options))


class MachineCode(ExperimentTest):
    def test_one_inlined_copy_among_calls_fails(self):
        self.write(
            "__device__ float f(float x) {\n  return x * x + 1;\n}\n"
            "__device__ float g(float x) { return f(x) * x; }\n",
            "__device__ float f(float), g(float);",
            "f(x) + g(y)",
        )
        for target in ("cuda", "cpu"):
            rdc = self.static(f"--target={target}", "--only=w/rdc", expect=1)["w/rdc"]
            self.assertRegex(rdc["reason"], r"g holds an inlined copy of f \(.*callee.cu:2\)")
            self.assertTrue(rdc["lost_call"])

    def test_a_call_that_a_macro_keeps_fails_forceinline(self):
        self.write(
            "#undef __forceinline__\n#define __forceinline__ __noinline__\n"
            "__device__ float f(float x) { return x * x; }",
            "__device__ float f(float);",
            "f(x)",
        )
        reason = self.built("forceinline", expect=3)[0]["reason"]
        self.assertRegex(reason, r"a call is left: k calls f\(float\) by name at .*kernel.cu:5")

    def test_an_error_in_a_forwarded_callee_and_after_it_has_the_users_line(self):
        self.write(
            "#define HD __device__ inline\nHD float f(float x,\n  float = 2) {\n"
            "  return x * first;\n}\nint later = second;\n",
            "",
            "f(x)",
        )
        reason = self.built("pointer", expect=3)[0]["reason"]
        self.assertRegex(reason, r'callee.cu\(4\): .*"first".*\n.*callee.cu\(6\): .*"second"')

    def test_a_missing_header_is_the_compilers_error(self):
        self.write('#include "absent.h"\n__device__ float f(float x) { return x; }', "", "f(x)")
        self.assertRegex(self.built("inline", expect=3)[0]["reason"], r"callee.cu:1.*absent.h")


class Rewriting(ExperimentTest):
    def test_templates_namespaces_headers_and_several_callees(self):
        self.start_from("features")
        variants = {v["boundary"]: v for v in self.static().values()}
        self.assertEqual(
            {boundary: kinds(variant) for boundary, variant in variants.items()},
            {
                **{boundary: [] for boundary in ("inline", "lto", "jit-lto")},
                **{boundary: ["user"] * 2 for boundary in ("noinline", "rdc")},
                **{boundary: ["indirect"] * 2 for boundary in ("pointer", "virtual")},
            },
        )
        self.assertNotIn('"/', json.dumps(variants))
        self.assertTrue(variants["inline"]["name"].startswith("evaluate("))
        self.assertEqual(variants["jit-lto"]["registers"], variants["lto"]["registers"])

    def test_a_pasted_body_may_use_the_callers_names(self):
        self.start_new()
        self.edit("experiment.toml", '"noinline", "rdc", "lto", "pointer"', '"pasted"')
        variants = self.static()
        pasted = variants["drag/pasted"]
        source = (self.folder / pasted["cubin"]).with_name("kernel.cu").read_text()
        self.assertNotIn("acceleration(particle)", source)
        self.assertGreater(source.index("8500.0f"), source.index("__global__"))
        self.assertEqual(pasted["instructions"], variants["drag/inline"]["instructions"])

    def test_pasting_follows_comments_early_returns_macros_and_namespaces(self):
        self.write(
            "#define HD __host__ __device__ __forceinline__\n"
            "namespace slow { __device__ float f(float a, float b) { return a / b; } }\n"
            "namespace fast {\nHD float f(float x, ///< the value\n float y) {\n"
            "  if (x < 0) return 0;\n  return x * y;\n}\n}\n",
            "namespace slow { __device__ float f(float, float); }\n"
            "namespace fast { __host__ __device__ float f(float, float); }",
            "fast::f(x, 3.f) + slow::f(x, y)",
            "fast::f",
        )
        inline, pasted, rdc = self.built("inline", "pasted", "rdc")
        self.assertEqual(pasted["code_hash"], inline["code_hash"])
        self.assertTrue(rdc["calls_callee"])

    def test_pasting_keeps_a_result_type_in_capitals_and_the_member_that_is_taken(self):
        types = "typedef float VALUE; template <typename A, typename B> struct Two { A a; B b; };\n"
        (self.folder / "types.h").write_text(f"#pragma once\n{types}")
        include = f'#include "{self.folder}/types.h"\n'
        signature = "__device__ Two<VALUE, VALUE> f(float x)"
        self.write(
            f"{include}{signature} {{ return {{x * x, x}}; }}", f"{include}{signature};", "f(x).a"
        )
        inline, pasted = self.built("inline", "pasted")
        self.assertEqual(pasted["code_hash"], inline["code_hash"])

    def test_a_header_sees_the_macros_before_its_include_and_keeps_its_table(self):
        self.write(
            "#ifndef TERMS\n#define TERMS 1\n#endif\n__constant__ float c[] = {2, 3};\n"
            "inline __device__ float f(float x) {\n#pragma unroll\n"
            "  for (int i = 0; i < TERMS; ++i) x = x * c[0] + 1;\n  return x;\n}\n",
            '#define TERMS 64\n#include "f.cuh"',
            "f(x)",
            callee_file="f.cuh",
        )
        for variant in self.built("inline", "pointer", "rdc"):
            self.assertGreater(variant["instructions"], 64)

    def test_what_one_boundary_cannot_follow_costs_its_row(self):
        callee = "__device__ float f(float x) {\n  return x * warpSize;\n}\n"
        self.write(callee, "__device__ float f(float);", "[](float warpSize) { return f(1); }(x)")
        pasted, inline = self.built("pasted", "inline", expect=3)
        self.assertRegex(pasted["reason"], r"kernel.cu:5.*`warpSize` would hide")
        self.assertEqual(inline["status"], "static")
        self.append("void unclosed() {", "callee.cu")
        self.assert_refused([*self.RUN, "--no-gpu"], "callee.cu:5", "never closed")

    def test_pasting_leaves_a_call_that_may_be_of_cudas_own_overload(self):
        callee = "__device__ float max(float2 a, float2 b) { return a.x + b.y; }"
        self.write(callee, "", "max(x, y)", functions="max")
        self.assertRegex(self.built("pasted", expect=3)[0]["reason"], r"kernel.cu\(5\).*overloaded")

    def test_a_baseline_that_still_calls_is_not_taken_for_free_calls(self):
        callee = "__device__ float f(float x) { return x < 1 ? x : f(x - 1) * f(x - 2); }"
        self.write(callee, "__device__ float f(float);", "f(x)")
        said = self.callcost(*self.RUN, "--no-gpu", "--only=w/inline", "--only=w/noinline").stdout
        self.assertIn("w/inline still makes the call", said)
        self.assertNotIn("No cost", said)

    def test_an_argument_of_another_type_is_refused_without_a_gpu(self):
        self.write(
            "__device__ float f(float x) { return x; }", "__device__ float f(float);", "f(x)"
        )
        self.edit("experiment.toml", '"in", type = "float"', '"in", type = "int"')
        self.assert_refused([*self.RUN, "--no-gpu"], "`type` has int where in[i] is const float")

    def test_a_misspelt_function_among_thousands_is_refused_at_once(self):
        callee = "".join(
            f"namespace n{n} {{ __device__ float f{n}(float x) {{ return sinf(x); }} }}\n"
            for n in range(4000)
        )
        self.write(callee, "", "x", functions="g1234")
        self.assert_refused([*self.RUN, "--no-gpu"], "Did you mean `f1234`?", timeout=20)

    def test_a_kernel_is_found_whatever_its_return_type(self):
        self.write(
            "__device__ float f(float x) { return x; }", "__device__ float f(float);", "f(x)"
        )
        self.append(
            "#include <type_traits>\n"
            "template <int N> __global__ std::enable_if_t<(N < 8)> few(const float* a, float* b)\n"
            "{ *b = f(*a); }\n"
            "template __global__ void few<3>(const float*, float*);",
            "kernel.cu",
        )
        self.append('entry = "few"')
        self.assertIn("few<3>", self.built("inline")[0]["name"])


if __name__ == "__main__":
    unittest.main()
