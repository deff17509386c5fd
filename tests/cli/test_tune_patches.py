"""The text that `tune` puts into sources, for each way in which people spell a declaration."""

import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

from support import ROOT

GUARDED = "#ifdef __CUDA_ARCH__\n{}\n#else\n{}\n#endif\n"
HEADER = """#pragma once
#define HOT __device__ __forceinline__
#define COLD __device__ __attribute__((noinline))
#define REAL float
#define BLOCK 128
#define BOUNDED(n) __launch_bounds__(n) __global__
#ifdef __CUDACC__
#define PORTABLE __device__ inline __attribute__((always_inline))
#else
#define PORTABLE inline
#endif
#define DEFINE(name) __device__ float name(float x) { return x; }
"""
# Each is a change, its function and value, and that function's text before and after.
QUALIFIERS = [
    ("noinline a", "__device__ float a()", "__device__ __noinline__ float a()"),
    (
        "noinline b",
        "static __device__ __forceinline__\nfloat b()",
        "static __device__ inline __noinline__\nfloat b()",
    ),
    ("noinline c", "HOT REAL c()", "__device__ inline __noinline__ REAL c()"),
    (
        "noinline d<int>",
        "template <class T> HOT T d()",
        "template <class T> __device__ __noinline__ T d()",
    ),
    (
        "noinline e",
        "__host__ __device__ float e()",
        "#ifdef __CUDA_ARCH__\n__noinline__\n#endif\n__host__ __device__ float e()",
    ),
    (
        "noinline f",
        "PORTABLE float f()",
        GUARDED.format("__noinline__ __device__ inline", "PORTABLE") + "float f()",
    ),
    (
        "noinline g",
        "__host__ __device__ __forceinline__ float g()",
        GUARDED.format(
            "__host__ __device__ inline __noinline__", "__host__ __device__ __forceinline__"
        )
        + "float g()",
    ),
    ("inline h", "COLD float h()", "__forceinline__ __device__ float h()"),
    (
        "inline i",
        "__device__ __noinline__ float i(); // h\udcf6he\ninline __noinline__ __device__ float i()",
        "__device__ float i(); // h\udcf6he\n__forceinline__ __device__ float i()",
    ),
    (
        "inline j",
        "#ifdef __CUDA_ARCH__\n__noinline__\n#endif\n__host__ __device__ float j()",
        "#ifdef __CUDA_ARCH__\n__forceinline__\n#endif\n__host__ __device__ float j()",
    ),
    (
        "noinline declared",
        "HOT float declared();\nHOT float declared()",
        "__device__ inline float declared();\n__device__ inline __noinline__ float declared()",
    ),
    (
        "noinline U::operator_float",
        "using Real = float;\nstruct U { __device__ operator Real(); };\n"
        "__device__ U::operator Real()",
        "using Real = float;\nstruct U { __device__ operator Real(); };\n"
        "__device__ __noinline__ U::operator Real()",
    ),
    (
        "noinline gone",
        "#define SPACE __device__\n#define GONE SPACE __forceinline__\nGONE float gone()",
        "#define SPACE __device__\n#define GONE SPACE __forceinline__\n"
        + GUARDED.format("__device__ inline __noinline__", "GONE")
        + "float gone()",
    ),
    (
        "noinline keyword",
        "#undef GONE\n#undef SPACE\n#define SPACE\n#define inline __device__ __forceinline__\n"
        "inline float keyword()",
        "#undef GONE\n#undef SPACE\n#define SPACE\n#define inline __device__ __forceinline__\n"
        + GUARDED.format("__device__ __inline__ __noinline__", "inline")
        + "float keyword()",
    ),
    (
        "inline itself",
        "#undef inline\n#define inline inline __device__\ninline float itself()",
        "#undef inline\n#define inline inline __device__\n"
        + GUARDED.format("__forceinline__ __device__", "inline")
        + "float itself()",
    ),
    (
        "noinline popped",
        '#undef inline\n#pragma push_macro("HOT")\n#undef HOT\n#pragma pop_macro("HOT")\n'
        "HOT float popped()",
        '#undef inline\n#pragma push_macro("HOT")\n#undef HOT\n#pragma pop_macro("HOT")\n'
        "__device__ inline __noinline__ float popped()",
    ),
    *(
        (
            f"noinline operator{demangled}<int>",
            f"template <class T> __device__ int operator{written}(U, T)",
            f"template <class T> __device__ __noinline__ int operator{written}(U, T)",
        )
        for written, demangled in [
            *((each, each) for each in ("*", ">", ">>", "<=", "->*", ">>=")),
            *((each, f"{each}_") for each in ("<", "<<")),
        ]
    ),
    (
        "noinline V::operator()<int>",
        "struct V { template <class T> __device__ int operator()(T); };\n"
        "template <class T> __device__ int V::operator()(T)",
        "struct V { template <class T> __device__ __noinline__ int operator()(T); };\n"
        "template <class T> __device__ __noinline__ int V::operator()(T)",
    ),
    (
        "noinline S<int>::k",
        "template <class T> struct S { __device__ T k(); };\n"
        "template <class T> __device__ T S<T>::k()",
        "template <class T> struct S { __device__ __noinline__ T k(); };\n"
        "template <class T> __device__ __noinline__ T S<T>::k()",
    ),
]
LIMITS = [
    ("registers l 80", "__global__ void l()", "__global__ void __maxnreg__(80) l()"),
    (
        "registers m 64",
        "__global__ void __maxnreg__(99) m()",
        "__global__ void __maxnreg__(64) m()",
    ),
    ("bounds n 256,3", "__global__ void n()", "__global__ void __launch_bounds__(256, 3) n()"),
    (
        "bounds o 128,4",
        "__launch_bounds__(BLOCK) __global__ void o()",
        "__launch_bounds__(BLOCK, 4) __global__ void o()",
    ),
    (
        "bounds p 256,4",
        "__global__ void __launch_bounds__(2 * BLOCK, 1) p()",
        "__global__ void __launch_bounds__(2 * BLOCK, 4) p()",
    ),
    ("bounds q 64,2", "BOUNDED(64) void q()", "__launch_bounds__(64, 2) __global__ void q()"),
]
SHAPES = """#pragma once
#include <cstdio>
struct Shape {
  __device__ virtual int area(int scale) const = 0;
  __device__ int twice() const { return 2 * area(1); }
};
struct Named { __device__ virtual int name() const { return 0; } };
class Square : public Named, public Shape {
 public:
  __device__ Square(int side) : side_(side) { ++made; }
  __device__ int area(int scale) const override { return scale * side_ * side_; }
  static inline int made = 0;

 private:
  int side_;
};
struct Cube : Square {
  __device__ Cube() : Square(2) {}
  __device__ int area(int scale) const override { return 6 * Square::area(scale); }
};
template <int N> struct Dots : Shape { __device__ int area(int) const override { return N; } };
struct Copied : Shape {
  __device__ Copied(const Copied&) {}
  __device__ int area(int) const override { return 0; }
};
"""
CALLS = """#include "shapes.h"
__device__ int next(int x) { return x + 1; }
__device__ int last(int x) { return x - 1; }
__device__ int sum(Shape** shapes, int (*step)(int), int (**steps)(int)) {
  int total = 0, scale = 0;
  for (int i = 0; i < 3; ++i) total += 10 * shapes[i]->area(
      ++scale);
  total = step(abs(total)) + steps[1](0);
  return total + (*shapes[total++ % 1]).area(1);
}
int main() {
  Square square(3);
  Cube cube;
  Dots<7> dots;
  Shape* shapes[]{&square, &cube, &dots};
  int (*steps[])(int){next, last};
  const int total = sum(shapes, next, steps);
  printf("%d %d", total, Square::made);
}
"""


class Patches(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def write(self, name, text):
        (self.folder / name).write_text(text, errors="surrogateescape")

    def ask(self, requests, *options):
        """For each request, its splices or the text of its refusal."""
        script = ROOT / "variants/generator/project_sources.py"
        answer = subprocess.run(
            [sys.executable, "-B", script, *options, "--source=a.cu", "--", os.environ["NVCC"]],
            input=os.fsencode("".join("\t".join(map(str, each)) + "\0" for each in requests)),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            check=True,
        ).stdout
        answers = []
        for tag, *fields in (record.split(b"\t", 6) for record in answer.split(b"\0")[:-1]):
            if tag == b"request":
                answers.append([])
            elif tag == b"refusal":
                answers[-1] = fields[0].decode()
            elif tag == b"splice":
                answers[-1].append((Path(fields[0].decode()), *map(int, fields[1:5]), fields[5]))
        return answers

    def apply(self, splices):
        kept = [s for n, s in enumerate(splices) if b"\n" not in s[5] or s not in splices[:n]]
        for path, *ends, text in sorted(kept, key=lambda each: each[:5])[::-1]:
            whole = path.read_bytes()
            lines = whole.splitlines(keepends=True)
            start, end = (len(b"".join(lines[: ends[n] - 1])) + ends[n + 1] for n in (0, 2))
            path.write_bytes(whole[:start] + text + whole[end:])

    def assert_changes(self, cases, *options, more=()):
        def source(column):
            bodies = (" {}\n" if "void" in case[1] else " { return 0; }\n" for case in cases)
            return '#include "port.h"\n' + "".join(
                map(str.__add__, [c[column] for c in cases], bodies)
            )

        self.write("port.h", HEADER)
        self.write("a.cu", source(1))
        requests, line = [*more], 1
        for request, before, _ in cases:
            kind, function, *value = request.split()
            line += before.count("\n") + 1
            requests.append(
                (kind, function.replace("_", " "), self.folder / "a.cu", line, "".join(value))
            )
        answers = self.ask(requests, *options)
        self.assertEqual([each for each in answers if isinstance(each, str)], [])
        self.apply([splice for answer in answers for splice in answer])
        self.assertEqual((self.folder / "a.cu").read_text(errors="surrogateescape"), source(2))

    def test_each_spelling_gets_the_least_edit_that_keeps_its_linkage_and_its_host_code(self):
        self.assert_changes(QUALIFIERS + LIMITS)
        strict = ["-Werror=all-warnings", "-diag-suppress=177", "-c", "a.cu"]
        subprocess.run([os.environ["NVCC"], "-arch=sm_90", *strict], cwd=self.folder, check=True)

    def test_a_function_stays_visible_under_rdc_and_the_host_compiler_sees_no_change(self):
        used = "#ifdef __CUDA_ARCH__\n__forceinline__ __attribute__((used))\n#endif\n"
        case = ("inline a", "__device__ float a()", used + "__device__ float a()")
        self.assert_changes([case], "--relocatable", more=[("host", self.folder / "a.cu")])

    def test_what_cannot_be_written_is_refused_with_its_cause(self):
        self.write("port.h", HEADER)
        self.write("a.cu", '#include "port.h"\nDEFINE(f)\nBOUNDED(64) void k() {}\n')
        file = self.folder / "a.cu"
        causes = {
            ("noinline", "f", file, 2, ""): "a macro writes its definition",
            ("registers", "k", file, 3, 32): "",
            ("inline", "g", file, 2, ""): "its definition was not found in a.cu",
            ("noinline", "C::C", file, 2, ""): "",
            ("noinline", "k()::{lambda(int)#1}::operator()", file, 3, ""): "it is a lambda",
        }
        self.assertEqual(self.ask(causes), list(causes.values()))

    def test_a_header_that_stands_in_for_cudas_words_still_suits_the_host_compiler(self):
        shim = "#ifndef __CUDACC__\n#define __device__\n#endif\n"
        self.write("u.h", shim + "__device__ inline float f(float x) { return x; }\n")
        self.write("a.cu", "".join(f'namespace {n} {{\n#include "u.h"\n}}\n' for n in "pq"))
        (splices,) = self.ask([("noinline", "q::f", self.folder / "u.h", 4, "")])
        self.apply(splices)
        self.assertIn("__noinline__", (self.folder / "u.h").read_text())
        subprocess.run(["g++", "-fsyntax-only", "-xc++", "a.cu"], cwd=self.folder, check=True)

    def test_a_direct_call_that_might_mean_something_else_is_refused(self):
        counted = "struct Counted { __device__ Counted(const Counted&); };"
        plain = "__device__ int f(float) override;"
        copies = "Counted has a copy constructor"
        for base, derived, cause in (
            ("", f"B {{ {plain} __device__ int f(int); }}", "f is overloaded"),
            ("__device__ virtual int f(int);", f"B {{ {plain} }}", "f is overloaded"),
            ("", "B { __device__ virtual int f(int); }", "f is overloaded"),
            ("", f"B {{ {plain} Alias member[2]; }}", copies),
            ("", f"B, Counted {{ {plain} }}", copies),
            ("Counted member;", f"B {{ {plain} }}", copies),
            ("", f"B {{ {plain} Counted* member; }}", None),
        ):
            with self.subTest(base=base, derived=derived):
                self.write(
                    "a.cu",
                    f"{counted}\nusing Alias = Counted;\n"
                    f"struct B {{ __device__ virtual int f(float = 1); {base} }};\n"
                    f"struct D : {derived};\n"
                    "__device__ int g(B* b) { return b->f(2); }\n"
                    "__device__ int h(B* b) { return b->f(); }\n",
                )
                whole, short = self.ask(
                    [("direct", "D::f", self.folder / "a.cu", line, "") for line in (5, 6)]
                )
                self.assertIn(cause or "leaves out an argument", whole if cause else short)
                self.assertIsInstance(whole, str if cause else list)

    def run_on_host(self):
        compiler = ["g++", "-O2", "-D__device__=", "-include", "cstring", "-include", "cstdlib"]
        subprocess.run([*compiler, "-xc++", "a.cu"], cwd=self.folder, check=True)
        return subprocess.check_output(self.folder / "a.out", text=True)

    def test_direct_calls_nest_and_every_other_target_still_works(self):
        self.write("shapes.h", SHAPES)
        self.write("a.cu", CALLS)
        before = self.run_on_host()
        file, header = self.folder / "a.cu", self.folder / "shapes.h"
        wanted = [("Square::area", file, 7), ("Dots<7>::area", file, 6), ("next", file, 8)]
        refused = [("Copied::area", file, 6), ("Square::area", file, 9), ("Cube::area", header, 5)]
        answers = self.ask(
            [("direct", *each, "") for each in [*wanted, *refused, ("sum", file, 8)]]
        )
        self.assertEqual(
            answers[len(wanted) :],
            [
                "Copied has a copy constructor, which the test of the type would run",
                "what it is called through may have a side effect",
                "Cube is declared after the call",
                "",
            ],
        )
        self.apply([splice for answer in answers[: len(wanted)] for splice in answer])
        self.assertEqual(self.run_on_host(), before)
        self.assertIn(
            textwrap.dedent("""\
                total = (step == next
                      ? next(abs(total))
                      : step(abs(total))) + (steps[1] == next
                      ? next(0)
                      : steps[1](0));"""),
            file.read_text(),
        )
        # With other arguments in the direct calls, the sum shows that a square alone took its one.
        self.write(
            "a.cu", file.read_text().replace("Square::area(\n      ++", "Square::area(1 + ++")
        )
        self.assertEqual(int(self.run_on_host().split()[0]), int(before.split()[0]) + 90)


if __name__ == "__main__":
    unittest.main()
