"""A build in which the code means something else is never recommended."""

import unittest

from projects import SmallProject, builds_of

MAIN = (
    '#include "f.h"\n__global__ void k(float* p) { *p = f(*p); }\nint main() { k<<<1, 1>>>(0); }\n'
)


class Meaning(SmallProject):
    def changes(self, before_main, callee, header="", flags="", only=("unity", "move:f")):
        """Each build's meaning_change."""
        self.write(
            {
                "f.h": f"#pragma once\n__device__ float f(float x);\n{header}",
                "main.cu": before_main + MAIN,
                "f.cu": f'#include "f.h"\n{callee}',
            }
        )
        self.write_database("nvcc -arch=sm_80 -dc main.cu", f"nvcc -arch=sm_80 {flags} -dc f.cu")
        result = self.audit(".", *(f"--only={name}" for name in only))
        builds = builds_of(result)
        for advice in result["advice"]:
            self.assertEqual(advice["recommended"], not builds[advice["build"]]["meaning_change"])
        return [builds[advice["build"]]["meaning_change"] for advice in result["advice"]]

    def assert_all_say(self, changes, words, count=2):
        self.assertEqual(len(changes), count)
        for change in changes:
            self.assertIn(words, change or "")

    def test_a_macro_that_leaks_into_the_function(self):
        callee = "__device__ float f(float x) {\n#ifndef FAST\n  x *= x;\n#endif\n  return x;\n}\n"
        for change in self.changes("#define FAST\n", callee):
            self.assertRegex(change, "line 4 of f.cu|of f.cu compiles")

    def test_a_macro_that_chooses_the_text_of_a_shared_header(self):
        header = (
            "#ifndef K\n#define K 2\n#endif\nstatic __device__ float g(float x) { return K * x; }\n"
        )
        changes = self.changes(
            "#define K 3\n", "__device__ float f(float x) { return g(x); }\n", header
        )
        self.assert_all_say(changes, "f.")

    def test_a_call_that_finds_another_overload(self):
        callee = (
            "static __device__ float half_of(double x) { return x / 2; }\n"
            "__device__ float f(float x) { return half_of(x); }\n"
        )
        other = "static __device__ float half_of(float x) { return x / 4; }\n"
        self.assert_all_say(self.changes(other, callee), "f(float) of f.cu compiles to other code")

    def test_a_static_variable_of_which_each_source_has_a_copy(self):
        header = "static __constant__ float gain;\nvoid set(const float gain);\n"
        callee = "__device__ float f(float x) { return gain * x; }\n"
        self.assert_all_say(self.changes("", callee, header), "static variable gain")

    def test_a_variable_that_stays_behind_is_still_the_one_that_the_function_reads(self):
        callee = "__constant__ float gain = 2;\n__device__ float f(float x) { return gain * x; }\n"
        self.assertEqual(self.changes("", callee, only=["move:f"]), [None])
        own = "static __constant__ float gain = 3;\n"
        self.assert_all_say(self.changes(own, callee, only=["move:f"]), "f.cu", 1)

    def test_a_counter_in_a_private_helper_or_on_the_host(self):
        callee = (
            "static __device__ int bump() { static int count; return ++count; }\n"
            "__device__ float f(float x) { return x + bump(); }\n"
        )
        self.assert_all_say(self.changes("", callee, only=["move:f"]), "bump()::count", 1)
        header = "static int next() { static int id; return ++id; }\n"
        main = '#include "f.h"\nint one() { return next(); }\n'
        callee = "__device__ float f(float x) { return x; }\nint two() { return next(); }\n"
        self.assert_all_say(self.changes(main, callee, header, only=["unity"]), "next()::id", 1)

    def test_a_source_does_not_lose_a_flag_for_the_host_to_a_unity_build(self):
        self.changes(
            "",
            "__device__ float f(float x) { return x; }\n",
            flags="-Xcompiler -fopenmp",
            only=["unity"],
        )
        reason = builds_of(self.audit(".", "--only=unity"))["unity"]["reason"]
        self.assertIn("main.cu and f.cu differ in -Xcompiler=-fopenmp", reason)

    def test_rdc_stays_where_a_pointer_may_lead_into_another_source(self):
        self.write(
            {
                "main.cu": "__global__ void use(float (*f)(float), float* p) { *p = f(*p); }\n"
                "int main() { use<<<1, 1>>>(0, 0); }\n",
                "f.cu": "__device__ float f(float x) { return x * x; }\n"
                "__global__ void make(float (**p)(float)) { *p = f; }\n"
                "void go() { make<<<1, 1>>>(0); }\n",
            }
        )
        self.write_database("nvcc -arch=sm_80 -dc f.cu", "nvcc -arch=sm_80 -dc main.cu")
        build = builds_of(self.audit(".", "--only=no-rdc"))["no-rdc"]
        self.assertEqual(build["status"], "skipped")
        self.assertEqual(build["reason"], "main.cu may call f(float) through a pointer from f.cu")

    def test_a_pragma_that_leaks(self):
        callee = (
            "__device__ float f(float x) { struct S { char c; int i; }; return x * sizeof(S); }\n"
        )
        self.assert_all_say(
            self.changes("#pragma pack(1)\n", callee, only=["unity"]), "f(float) of f.cu", 1
        )

    def test_flags_for_arithmetic_that_one_source_alone_has(self):
        callee = "__device__ float f(float x) { return x * x + 1; }\n"
        changes = self.changes("", callee, flags="-fmad=false", only=["move:f"])
        self.assert_all_say(changes, "flags for arithmetic", 1)

    def test_names_that_two_sources_share_to_no_effect_are_no_change(self):
        main = '#include <cstdio>\n#define N 4\n__device__ void say() { printf("a"); }\n'
        callee = (
            "#include <cassert>\n#include <cstdio>\n#define N 4\n"
            "namespace { __device__ float twice(float x) { assert(x > 0); return 2 * x; } }\n"
            "__device__ float f(float x) {\n  const float table[N] = {1, 2, 3, 5};\n"
            '  if (x > N) printf("%s %s", __FILE__, __TIME__);\n'
            "  return [=](int i) { return twice(x) * table[i] * primes[i]; }(x);\n}\n"
        )
        header = "static __device__ const float primes[] = {2, 3, 5};\n"
        main += '#include "f.h"\n__device__ float prime(int i) { return primes[i]; }\n'
        self.assertEqual(self.changes(main, callee, header), [None, None])


if __name__ == "__main__":
    unittest.main()
