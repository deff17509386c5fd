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
            "  return [=](int i) { return twice(x) * table[i]; }(int(x));\n}\n"
        )
        self.assertEqual(self.changes(main, callee), [None, None])


if __name__ == "__main__":
    unittest.main()
