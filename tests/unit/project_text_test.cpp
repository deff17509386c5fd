#include "project/build_step.hpp"
#include "read/build_text.hpp"

#include <doctest/doctest.h>

using namespace callcost;

namespace {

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
