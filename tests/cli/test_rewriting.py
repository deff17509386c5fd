"""Deriving each boundary from users' own CUDA."""

import json
import unittest

from experiments import ExperimentTest


def kinds(variant):
    return sorted(call["kind"] for call in variant["calls"] if call["kind"] != "helper")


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
        self.assertNotIn("acceleration(", source)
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
        for variant in self.built("inline", "pointer"):
            self.assertGreater(variant["instructions"], 64)
        self.assertIn("TERMS", self.built("rdc", expect=3)[0]["reason"])
        self.edit("kernel.cu", "#define TERMS 64\n", "")
        self.assertTrue(self.built("rdc")[0]["calls_callee"])

    def test_what_one_boundary_cannot_follow_costs_its_row(self):
        callee = "const float scale = 3;\n__device__ float f(float x) { return x * scale; }\n"
        self.write(callee, "__device__ float f(float);", "f(x)")
        pasted, inline = self.built("pasted", "inline", expect=3)
        self.assertRegex(pasted["reason"], r"kernel.cu:5.*`scale` would hide")
        self.assertEqual(inline["status"], "static")
        self.append("void unclosed() {", "callee.cu")
        self.assert_refused([*self.RUN, "--no-gpu"], "callee.cu:4", "never closed")

    def test_a_baseline_that_still_calls_is_not_taken_for_free_calls(self):
        prototype = "__device__ __noinline__ float f(float);\n"
        self.write(prototype + "__device__ float f(float x) { return x * x; }", prototype, "f(x)")
        said = self.callcost(*self.RUN, "--no-gpu", "--only=w/*inline").stdout
        self.assertIn("w/inline still makes the call", said)
        self.assertNotIn("No cost", said)

    def test_an_argument_of_another_type_fails_without_a_gpu(self):
        self.write(
            "__device__ float f(float x) { return x; }", "__device__ float f(float);", "f(x)"
        )
        self.edit("experiment.toml", '"in", type = "float"', '"in", type = "int"')
        self.assertIn("parameter 1 is float const*", self.built("inline", expect=3)[0]["reason"])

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
