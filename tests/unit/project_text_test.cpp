#include "audit/builds/lifting.hpp"
#include "project/build_step.hpp"
#include "read/build_text.hpp"

#include <doctest/doctest.h>

using namespace callcost;

namespace {

std::string text_of(const std::vector<SourceLine>& lines) {
  std::string text;
  for (const auto& line : lines) {
    text += line.text.empty() ? "" : line.text + "\n";
  }
  return text;
}

std::optional<BuildStep> step_in(std::string_view line) {
  return step_of(commands_of_line(line, "/b").back(), [](const auto&) { return "-I\"in c\" x.o"; });
}

} // namespace

TEST_CASE("a shell line is split, and nothing in it is expanded") {
  CHECK(split_words(R"(a\ b "c \"d\" \e" '$(f) && "'g '')") ==
        Words{"a b", R"(c "d" \e)", R"($(f) && "g)", ""});
  const auto commands = commands_of_line(": && cd 'a b' && ar qc l.a x.o", "/b");
  CHECK(commands.back().folder == "/b/a b");
  CHECK(prerequisites("k.o : my\\ k.cu \\\n  a$$.h\n") == Words{"my k.cu", "a$.h"});
}

TEST_CASE("a step keeps what shapes the code, and loses its outputs") {
  const auto compile = step_in("ccache nvcc -MD -MF k.d --keep -x cu -dc -D X=1 k.cpp -o o/k.o");
  CHECK(compile->is_relocatable());
  CHECK(compile->output == "/b/o/k.o");
  CHECK(words_of(compile->flags) == Words{"-x", "cu", "-rdc=true", "-D", "X=1"});
  const auto link = step_in("g++-12 -Wl,-Map=m @more.rsp -lm -o app");
  CHECK(words_of(link->flags) == Words{"-Wl,-Map=m", "-Iin c", "/b/x.o", "-lm"});
  CHECK(step_in("nvcc -c k.cpp")->kind == StepKind::host_compile);
  CHECK(!step_in("nvcc -ptx k.cu -o k.ptx"));
}

TEST_CASE("a function is lifted with the private things that it needs, and no others") {
  const auto lifted =
      lift_function("\xEF\xBB\xBF#include \"grid.h\"\r\n"
                    "const char* note = R\"(})\"; // }\r\n"
                    "namespace { struct Cell { int n; }; HD int two() { return 2; } }\r\n"
                    "HD int shared(int n) { return n; }\r\n"
                    "Grid::Grid() : a{1}, b{2} {}\r\n"
                    "HD int Other::at() { return 0; }\r\n"
                    "__device__ int Grid::at() { return shared(Cell{two()}.n); }",
                    "ns::Grid::at", "at.cuh");
  CHECK(text_of(lifted.header) ==
        "#pragma once\n#include \"grid.h\"\nnamespace {\nstruct Cell { int n; };\n"
        "HD int two() { return 2; }\n}\nHD int shared(int n);\n"
        "inline __device__ int Grid::at() { return shared(Cell{two()}.n); }\n");
  CHECK(text_of(lifted.source) ==
        "#include \"grid.h\"\nconst char* note = R\"(})\"; // }\n#include \"at.cuh\"\n"
        "namespace {   }\nHD int shared(int n) { return n; }\nGrid::Grid() : a{1}, b{2} {}\n"
        "HD int Other::at() { return 0; }\n");
}

TEST_CASE("a name that holds the word operator is not taken for an operator") {
  const std::string source = "Vec operator+(Vec a, Vec b) {}\n"
                             "float operator_norm(Vec a) {}\n"
                             "namespace operators { float apply(float x) {} }\n";
  const auto header_for = [&](const std::string& function) {
    return text_of(lift_function(source, function, "f.cuh").header);
  };
  const std::string lead = "inline __attribute__((used)) ";
  CHECK(header_for("operator_norm") == "#pragma once\n" + lead + "float operator_norm(Vec a) {}\n");
  CHECK(header_for("operators::apply") ==
        "#pragma once\nnamespace operators {\n" + lead + "float apply(float x) {}\n}\n");
  CHECK(header_for("operator+") == "#pragma once\n" + lead + "Vec operator+(Vec a, Vec b) {}\n");
}

TEST_CASE("neither disabled code nor a macro with no semicolon hides a directive") {
  const auto lifted = lift_function(
      "#if 0\nint g(int)\n#endif\nMORE\n#ifdef A\n#endif\nEND\n__device__\n\nint f() {}\n", "f",
      "f.cuh");
  CHECK(text_of(lifted.header) ==
        "#pragma once\n#if 0\n#endif\n#ifdef A\n#endif\ninline __device__\nint f() {}\n");
}

TEST_CASE("a function stays where a move would copy a variable, or where a macro hides it") {
  for (const std::string variable :
       {"static __device__ int seen;", "static __device__ const int* seen;"}) {
    const auto refusal =
        lift_function(variable + "\nint f() { return !seen++; }", "f", "f.cuh").refusal;
    CHECK(refusal.starts_with("it uses seen"));
  }
  CHECK(!lift_function("DEFINE(f)\n", "f", "f.cuh").refusal.empty());
}
