#include "project/commands.hpp"
#include "read/build_text.hpp"
#include "read/unit_text.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

using namespace callcost;

namespace {

Steps steps_in(std::string_view line) {
  return steps_of(commands_of_line(line, "/b").back(),
                  [](const auto&) { return "-I\"in c\" x.o"; });
}

} // namespace

TEST_CASE("a shell line is split, and nothing in it is expanded") {
  CHECK(split_words(R"(a\ b "c \"d\" \e" '$(f) && "'g '')") ==
        Words{"a b", R"(c "d" \e)", R"($(f) && "g)", ""});
  const auto commands = commands_of_line(": && cd 'a b' && ar qc l.a x.o", "/b");
  CHECK(commands.back().folder == "/b/a b");
  CHECK(commands_of_line("nvcc -c k.cu 2>&1 | tee log", "/").at(0).words ==
        Words{"nvcc", "-c", "k.cu"});
  CHECK(prerequisites("k.o : my\\ k.cu \\\n  a$$.h\n") == Words{"my k.cu", "a$.h"});
}

TEST_CASE("a step keeps what shapes the code, and loses its outputs") {
  const auto compile =
      steps_in("ccache nvcc -MD -MF k.d --keep -x cu -dc -D X=1 k.cpp -o o/k.o").at(0);
  CHECK(compile.is_relocatable());
  CHECK(compile.output == "/b/o/k.o");
  CHECK(words_of(compile.flags) == Words{"-x=cu", "-rdc=true", "-DX=1"});
  const auto link = steps_in("g++-12 -Wl,-Map=m @more.rsp -lm -o app").at(0);
  CHECK(words_of(link.flags) == Words{"-Wl,-Map=m", "-Iin c", "/b/x.o", "-lm"});
  CHECK(steps_in("nvcc -c k.cpp").at(0).kind == StepKind::host_compile);
  CHECK(steps_in("nvcc -ptx k.cu -o k.ptx").at(0).kind == StepKind::device_code);
  CHECK(steps_in("nvcc -c k.cu --version").empty());
}

TEST_CASE("one command may compile several sources, and link them") {
  const auto objects = steps_in("nvcc -dc a.cu sub/b.cu -odir out");
  REQUIRE(objects.size() == 2);
  CHECK(objects[1].output == "/b/out/b.o");
  const auto program = steps_in("nvcc -rdc=true a.cu old.o main.cpp -lm");
  REQUIRE(program.size() == 3);
  CHECK((program[0].is_relocatable() && !program[0].has_own_command));
  CHECK(program[1].kind == StepKind::host_compile);
  CHECK(program[2].output == "/b/a.out");
  CHECK(words_of(program[2].flags) ==
        Words{"-rdc=true", program[0].output, "/b/old.o", program[1].output, "-lm"});
}

TEST_CASE("an archive is known however ar is called") {
  for (const auto* line :
       {"ar rcs l.a x.o", "ar -r -c l.a x.o", "gcc-ar-12 --plugin p.so qc l.a @f"}) {
    const auto archive = steps_in(line).at(0);
    CHECK(archive.output == "/b/l.a");
    CHECK(archive.flags.back() == input_flag("/b/x.o"));
  }
  CHECK(steps_in("ar t l.a").empty());
}

TEST_CASE("the order of a function's stack slots is no change, but reading another slot is") {
  const auto text_of = [](int first, int second, int read) {
    return ptx_definitions(
               fmt::format(".func f()\n{{\nst.u64 [%SP+{}], %rd1;\nadd.u64 %rd2, %SP, {};\n"
                           "ld.u64 %rd3, [%SP+{}];\n}}\n",
                           first, second, read))
        .at("f")
        .text;
  };
  CHECK(text_of(0, 8, 0) == text_of(8, 0, 8));
  CHECK(text_of(0, 8, 0) != text_of(0, 8, 8));
}
