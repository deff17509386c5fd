"""The rewriter by itself, on small texts. Only those with macros start the preprocessor."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "variants" / "generator"))

import project_sources
from rewriter.callees import callees_in, definitions_in, functions_of, matching, parts_of
from rewriter.declarations import declarations_of
from rewriter.edits import written_out
from rewriter.forwarding import forwarded
from rewriter.hints import brief_name
from rewriter.lifting import CannotLift, lifted
from rewriter.locals import free_names
from rewriter.paste import pasted
from rewriter.preprocessor import Compiler, read_program
from rewriter.program import UnsupportedSource
from rewriter.qualifiers import marked
from rewriter.syntax import parts

COMPILER = Compiler(os.environ["NVCC"], "cuda", (), (), (), ())


class SourceTest(unittest.TestCase):
    def file_of(self, text):
        # The rewriter reads each path once, so each text gets a folder of its own.
        path = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve() / "a.cu"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def program_of(self, text):
        return read_program((self.file_of(text),), COMPILER)

    def callees(self, program, name="f"):
        files = (program.inclusions[0].file.path,)
        return callees_in(program, (*matching(name, definitions_in(program, files)),), files)

    def text_after(self, program, edits):
        lines = written_out(program, edits)[0][1].splitlines()
        return "\n".join(line for line in lines if not line.startswith("#line"))


class Declarations(SourceTest):
    def test_each_function_has_its_full_name(self):
        for text, name in [
            ("const char* s = R\"x(} int g() {)x\"; char c = '}'; int f() { return 1'000; }", "f"),
            ("namespace a::b { inline namespace v1 { namespace { int f() {} } } }", "a::b::f"),
            ("namespace n { struct S { int f(); }; } using namespace n; int S::f() {}", "n::S::f"),
            (
                "template <class T> struct alignas(8) S final : B<T> { S() : a{1}, b(2) {} };",
                "S::S",
            ),
            ("typedef struct { int f() const { return 1; } } Named;", "Named::f"),
            ("struct S { friend bool operator<(S, S) {} };", "operator<"),
            ("struct S { S& operator>>=(int) {} };", "S::operator>>="),
            ("struct S { operator const float*() const {} };", "S::operator const float*"),
            ("template <class T> auto f(T x) -> std::enable_if_t<(sizeof(x) > 1), T> {}", "f"),
            ("template <class T> requires (A<T> && B<T>) || C<T> T f(T x) {}", "f"),
            ('extern "C" { struct P* (f)(int) {} }', "f"),
            ("auto g = [](int) { return 1; }; int table[] = {1, 2}; int f() {}", "f"),
        ]:
            with self.subTest(text):
                found = functions_of(self.program_of(text))
                defined = [n for n, same in found.items() if any(f.declaration.body for f in same)]
                self.assertEqual(defined, [parts_of(name)])

    def test_each_parameter_is_named_or_not(self):
        program = self.program_of(
            "void f(const Foo, unsigned long, A<B, C> c = D<1, 2>(), float (&e)[3], int (*)(int x),"
            " typename T::U u, struct S* __restrict__ s, int C::*member, Ts&&... rest);"
        )
        names = [each.name for each in functions_of(program)["f",][0].parameters]
        self.assertEqual(names, ["", "", "c", "e", "", "u", "s", "member", "rest"])

    def test_variables_are_told_from_types_and_prototypes(self):
        program = self.program_of(
            "int a = 1, *b; struct S; struct T {} t; using U = int; int g(int); V v(1); "
            "float (*p)(float); enum { E, F };"
        )
        variables = [each.declares for each in declarations_of(program) if each.is_variable]
        self.assertEqual(variables, [["a", "b"], ["T", "t"], ["v"], ["p"]])

    def test_a_name_is_free_wherever_no_local_declares_it(self):
        program = self.program_of(
            "R f(P p) { { int a = 1; } for (int i = 0; i < n; ++i) { i; } if (m && k) {}"
            " auto [s, t] = p.u; T* x, y = x; [z = y](int w) { return w + z; };"
            " return {s * b, a}; }"
        )
        self.assertEqual(free_names(functions_of(program)["f",][0]), {*"RPTabkmn"})


class Edits(SourceTest):
    def test_only_the_line_that_hides_a_qualifier_is_expanded(self):
        program = self.program_of(
            "#define HD static inline\n#define TWO 2\nHD int f(int x) { // twice\n"
            "  return TWO * x;\n}\nHD int g() { return f(1); }"
        )
        self.assertEqual(
            self.text_after(program, marked(self.callees(program)[0], "__noinline__")),
            "#define HD static inline\n#define TWO 2\n__noinline__ int f(int x) { // twice\n"
            "  return TWO * x;\n}\nHD int g() { return f(1); }",
        )

    def test_a_constructor_cannot_be_forwarded(self):
        program = self.program_of("struct S {\n  S(int) {}\n};")
        route = parts("boundaries/pointer.cu.j2", target="cuda")
        with self.assertRaisesRegex(UnsupportedSource, "constructor") as caught:
            forwarded(self.callees(program, "S::S")[0], route)
        self.assertEqual(caught.exception.line, 2)


class Pasting(SourceTest):
    def test_each_refusal_has_its_line_and_its_cause(self):
        plain = "int f(int x) { return h(x); }\n"
        for text, line, cause in [
            ("template <class T> T f(T x) { return x; }\nvoid k() { f(1); }", 1, "template"),
            ("int f(int) { return 1; }\nint f(float) { return 2; }", 1, "several definitions"),
            ("struct S { int f(); };\nint S::f() { return 1; }", 2, "member"),
            ("int& f(int& x) { return x; }", 1, "returns a reference"),
            ("int f(int x = 1) { return x; }\nvoid k() { f(); }", 2, "default"),
            ("int f(int x) {\n return f(x); }\nvoid k() { f(1); }", 2, "recursive"),
            ("int f() {\n static int n; return ++n; }\nvoid k() { f(); f(); }", 2, "static"),
            ("void f() {\n __shared__ int t[9]; }\nvoid k() { f(); f(); }", 2, "__shared__"),
            (
                "int f(int x) {\n if (x) return 1; return [] { return 2; }(); }\nint k() { f(1); }",
                2,
                "lambda",
            ),
            ("int f(const int& x) { return x; }\nvoid k() { f(std::max(1, 2)); }", 2, "temporary"),
            (plain + "void k() { g(f); f(1); }", 2, "without being called"),
            (plain + "void k(int h) { f(1); }", 2, "`h` would hide"),
            (plain + "template <int h> void k() { f(1); }", 2, "`h` would hide"),
            (plain + "void k() { for (int a, *h = 0;;) if (a) f(1); }", 2, "`h` would hide"),
            (plain + "void k() { using h = int; f(1); }", 2, "`h` would hide"),
            (plain + "void k() { enum { g, h }; f(1); }", 2, "`h` would hide"),
            (plain + "struct S { int k() { return f(1); } int h; };", 2, "`h` would hide"),
            (plain + "int h(int);\nvoid k() { f(1); }", 2, "only one of the two sees"),
            (plain + "using namespace std;\nvoid k() { f(1); }", 3, "using namespace std"),
            (plain + "namespace n { int f(float);\nvoid k() { f(1); } }", 3, "may be n::f"),
            (plain + "#define h(x) 2\nvoid k() { f(1); }", 3, "the macro h"),
        ]:
            with self.subTest(text), self.assertRaisesRegex(UnsupportedSource, cause) as caught:
                program = self.program_of(text)
                pasted(program, self.callees(program))
            with self.subTest(text):
                self.assertEqual(caught.exception.line, line)

    def test_a_hidden_name_of_the_users_own_is_brought_back(self):
        program = self.program_of(
            "namespace n { namespace d { int e; } int g; int f() { return g + d::e; } }\n"
            "void k(int g) { n::f(); }"
        )
        text = self.text_after(program, pasted(program, self.callees(program)))
        self.assertIn("using ::n::g;", text)
        self.assertIn("namespace d = ::n::d;", text)


class DemangledNames(unittest.TestCase):
    def test_an_operator_among_template_arguments_is_not_the_function(self):
        functor = "g<int>(int)::{lambda()#1}::operator()() const::{lambda(int)#2}"
        for name, expected in {
            f"n::each<3, {functor}>": ("n", "each"),
            f"n::Each<{functor}>::operator()<{functor}>": ("n", "Each", "operator()"),
            "apply<&(operator>(V, V))>": ("apply",),
            "V<int>::operator<=><V<int> >": ("V", "operator<=>"),
            "V<int>::operator V<float>": ("V", "operator V < float >"),
            "operator +": ("operator+",),
        }.items():
            self.assertEqual(parts_of(name), expected)

    def test_the_lambdas_of_a_template_share_one_name(self):
        for name in (
            "n::g<3>(V<int>, int)::{lambda(int)#1}::operator()",
            "n::g<3>(h()::{lambda()#1}, int)::{lambda(int)#1}::operator()",
            "n::g<4>(V<float>) const::{lambda()#2}::operator()() const::{lambda()#1}::operator()",
        ):
            self.assertEqual(brief_name(name), "n::g::{lambda}")


class Lifting(SourceTest):
    def lift(self, text, function="f"):
        result = lifted(self.program_of(text), function, "f.cuh")
        return [
            "".join(f"{text}\n" for _, text in lines if text.strip())
            for lines in (result.header, result.source)
        ]

    def test_a_function_takes_the_private_things_that_it_needs_and_no_others(self):
        header, source = self.lift(
            "\ufeff#define HD __host__ __device__\r\n"
            'const char* note = R"(})"; // }\r\n'
            "namespace { struct Cell { int n; }; HD int two() { return 2; } }\r\n"
            "HD int shared(int n) { return n; }\r\n"
            "Grid::Grid() : a{1}, b{2} {}\r\n"
            "HD int Other::at() { return 0; }\r\n"
            "__device__ int Grid::at() { return shared(Cell{two()}.n); }",
            "ns::Grid<2>::at",
        )
        self.assertEqual(
            header,
            "#pragma once\n#define HD __host__ __device__\nnamespace {\nstruct Cell { int n; };\n"
            "HD int two() { return 2; }\n}\nHD int shared(int n);\n"
            "inline __attribute__((used)) "
            "__device__ int Grid::at() { return shared(Cell{two()}.n); }\n",
        )
        self.assertEqual(
            source,
            '#define HD __host__ __device__\nconst char* note = R"(})"; // }\n#include "f.cuh"\n'
            "namespace {   }\nHD int shared(int n) { return n; }\nGrid::Grid() : a{1}, b{2} {}\n"
            "HD int Other::at() { return 0; }\n",
        )

    def test_a_device_variable_that_no_header_declares_stays_and_gets_a_declaration(self):
        for definition, declaration in [
            ("__constant__ unsigned *v[1];", "extern __constant__ unsigned *v[1];"),
            ("__device__ int v[] = {1, 2};", "extern __device__ int v[];"),
            ("__device__ Pair<1, 2> v{3, 4};", "extern __device__ Pair<1, 2> v;"),
            ("__device__ int u = max<1, 2>(), *v(0);", "extern __device__ int u, *v;"),
            ('extern "C" __device__ int v = 1;', 'extern "C" __device__ int v;'),
            ("__device__ __align__(16) int v;", "extern __device__ __align__(16) int v;"),
        ]:
            with self.subTest(definition):
                header, source = self.lift(f"{definition}\nint f() {{ return !v; }}")
                self.assertEqual(header.splitlines()[1], declaration)
                self.assertIn(definition, source)
        header, _ = self.lift("struct P { int n; };\n__device__ P v;\nint f() { return v.n; }")
        self.assertIn("struct P { int n; };\nextern __device__ P v;\n", header)
        header, _ = self.lift("extern __device__ int v;\n__device__ int v;\nint f() { return v; }")
        self.assertEqual(header.count("int v;"), 1)
        for other in "int v;", "__shared__ int v;":
            self.assertNotIn("extern", self.lift(f"{other}\nint f() {{ return v; }}")[0])

    def test_a_name_that_holds_the_word_operator_is_not_taken_for_an_operator(self):
        definitions = {
            "operator+": "Vec operator+(Vec a, Vec b) {}",
            "operator-": "Vec operator-(Vec a, Vec b) {}",
            "operator_norm": "float operator_norm(Vec a) {}",
        }
        for function, definition in definitions.items():
            header, _ = self.lift("\n".join(definitions.values()), function)
            self.assertEqual(header, f"#pragma once\ninline __attribute__((used)) {definition}\n")

    def test_macros_may_define_the_function_hide_a_qualifier_and_name_a_helper(self):
        macros = (
            "#define LOCAL static __device__\n#define STEP(x) half(x)\n#define NOTHING\n"
            "#define DEFINE(name, value) __device__ int name(int x) { return value; }\n"
        )
        moved = "LOCAL int half(int x) { return x / 2; }\n", "DEFINE(f,\n  STEP(x))\n"
        header, source = self.lift(macros + moved[0] + "NOTHING\n" + moved[1])
        self.assertEqual(
            header, f"#pragma once\n{macros}{moved[0]}inline __attribute__((used)) {moved[1]}"
        )
        self.assertEqual(source, f'{macros}#include "f.cuh"\nNOTHING\n')

    def test_a_helper_moves_from_each_branch_and_skipped_text_need_not_be_cpp(self):
        branches = (
            "#ifdef __CUDA_ARCH__\nstatic int g() { return 1; }\n"
            "#else\nstatic int g() { return 2; }\n#endif\n"
        )
        header, source = self.lift(f"#if 0\nint f(int\n#endif\n{branches}int f() {{ return g(); }}")
        self.assertIn(f"#if 0\n#endif\n{branches}inline", header)
        self.assertEqual(
            source,
            '#if 0\nint f(int\n#endif\n#include "f.cuh"\n#ifdef __CUDA_ARCH__\n#else\n#endif\n',
        )

    def test_a_function_stays_where_a_move_would_copy_a_variable_or_split_a_macro(self):
        for text, cause in [
            ("static __device__ int seen;\nint f() { return !seen++; }", "it uses seen"),
            ("static __device__ const int* seen;\nint f() { return !seen++; }", "it uses seen"),
            ("#define BOTH(a, b) int a() {} int b() {}\nBOTH(f, g)", "line 2 declares several"),
            ("int f();", "not in its source"),
        ]:
            with self.subTest(text), self.assertRaisesRegex(CannotLift, cause):
                self.lift(text)

    def ask(self, *question):
        script = project_sources.__file__
        return subprocess.check_output([sys.executable, "-B", script, *question])

    def test_a_projects_source_need_not_be_utf_8(self):
        source = self.file_of(b"int f() {\n  return 1; // h\xf6he\n}\n")
        answer = self.ask("--function=f", "--header=f.cuh", f"--source={source}", "nvcc")
        self.assertIn(b"header\t2\t  return 1; // h\xf6he\0", answer)


if __name__ == "__main__":
    unittest.main()
