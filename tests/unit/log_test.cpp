#include "read/log.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

using namespace callcost;

namespace {

std::string entry(const std::string& name, const std::string& arch = "sm_80") {
  return fmt::format("ptxas info    : Compiling entry function '{}' for '{}'\n", name, arch);
}
std::string properties(const std::string& name) {
  return "ptxas info    : Function properties for " + name + "\n";
}
std::string frame(int bytes) {
  return fmt::format("    {0} bytes stack frame, {0} bytes spill stores, {0} bytes spill loads\n",
                     bytes);
}
std::string used(int registers) {
  return fmt::format("ptxas info    : Used {} registers\n", registers);
}
std::string whole(const std::string& name, int registers, const std::string& arch = "sm_80") {
  return entry(name, arch) + properties(name) + frame(0) + used(registers);
}
std::string linked(const std::string& name, int registers, int shared = 0) {
  return fmt::format("nvlink info    : Function properties for '{}':\nnvlink info    : used {} "
                     "registers, 0 stack, {} bytes smem, 0 bytes lmem\n",
                     name, registers, shared);
}

// "name registers/stack/shared" for each kernel, with + where it awaits a link.
std::string reading(const std::string& log) {
  const auto shown = [](OptionalCount figure) { return figure ? std::to_string(*figure) : "-"; };
  std::string text;
  for (const auto& kernel : read_log(log).kernels) {
    text += fmt::format("{} {}/{}/{}{};", kernel.name, shown(kernel.resources.registers),
                        shown(kernel.resources.stack_bytes), shown(kernel.resources.shared_bytes),
                        kernel.awaits_link ? "+" : "");
  }
  return text;
}

} // namespace

TEST_CASE("tangled records keep only what every candidate agrees on") {
  const auto both = entry("a") + entry("b") + properties("a") + properties("b");
  CHECK(reading(both + frame(8) + frame(16) + used(40) + used(40)) == "a 40/-/0;b 40/-/0;");
  CHECK(reading(both + frame(8) + frame(8) + used(40) + used(48) + whole("c", 9)) ==
        "a -/8/0;b -/8/0;c 9/0/0;");
  CHECK(reading(entry("a") + entry("a", "sm_90") + properties("a") + frame(8) + properties("a") +
                frame(16) + used(8) + used(8)) == "a 8/-/0;a 8/-/0;");
  CHECK(reading(whole("a", 8) + used(64)) == "a -/0/0;");
  CHECK(reading(whole("a", 8) + "Another kernel gives:\n" + used(64)) == "a 8/0/0;");
}

TEST_CASE("a record that was cut does not take its neighbour's figures") {
  CHECK(reading(entry("cut") + whole("a", 8)) == "cut -/-/-;a -/-/-;");
  CHECK(reading(entry("cut") + whole("a", 8) + whole("b", 9)) == "a 8/0/0;b 9/0/0;");
  CHECK(reading(entry("cut") + "[...]\n" + whole("a", 8)) == "a 8/0/0;");
  CHECK(reading(entry("cut") + "ptxas fatal   : Unresolved extern\n" + whole("a", 8)) ==
        "a 8/0/0;");
  CHECK(reading(entry("a") + "ptxas info : Used 8 registers, 102") == "a 8/-/-;");
}

TEST_CASE("a link replaces the figures of what was compiled before it") {
  const auto log = whole("a", 24, "sm_90") + linked("a", 62, 1280);
  CHECK(reading(log) == "a 62/0/256;");
  CHECK(read_log(log).kernels.at(0).before_link->registers == 24);
  CHECK(reading(log + whole("a", 30, "sm_90")) == "a 62/0/256;a 30/0/0+;");
  CHECK(reading(log + linked("a", 62, 1280) + linked("a", 70)) == "a 62/0/256;a 70/0/0;");
  CHECK(reading(whole("a", 24) + whole("a", 24, "sm_90") + linked("a", 62)) ==
        "a 24/0/0+;a 24/0/0+;a 62/0/0;");
}

TEST_CASE("signs of -rdc without a link make figures provisional") {
  const auto only_functions = "ptxas info : 0 bytes gmem\n" + properties("_Z1fv") + frame(0);
  CHECK(reading(whole("a", 24) + only_functions) == "a 24/0/0+;");
  CHECK(reading("clang++ -fgpu-rdc a.cu\n" + whole("a", 24)) == "a 24/0/0+;");
  CHECK(reading("nvcc -rdc=false a.cu\ngzip -dc a.gz\n" + whole("a", 24)) == "a 24/0/0;");
  CHECK(reading("nvcc -dc -dlto a.cu\n" + whole("a", 24)) == "a 24/0/0;");
  CHECK(reading("arch = sm_90\n Function a:\n REG:24 STACK:0 SHARED:2048 LOCAL:0\n"
                "ptxasOptions = --compile-only\n") == "a 24/0/2048+;");
}

TEST_CASE("a device link with no report leaves figures provisional") {
  const std::string compiles = "[ 25%] Building CUDA object a.cu.o\n";
  const std::string links = "[ 75%] Linking CUDA device code cmake_device_link.o\n";
  const std::string reports = "nvlink info    : 0 bytes gmem\n";
  const auto both = compiles + whole("a", 24) + whole("b", 24);
  CHECK(reading(both + links) == "a 24/0/0+;b 24/0/0+;");
  CHECK(reading(both + "nvcc -dlink a.o -o link.o\n") == "a 24/0/0+;b 24/0/0+;");
  // A link that reports drops the kernels that nothing launches; a second, silent one may not.
  CHECK(reading(both + links + reports + linked("a", 62)) == "a 62/0/0;b 24/0/0;");
  CHECK(reading(both + links + reports + linked("a", 62) + links) == "a 62/0/0;b 24/0/0+;");
  // Under LTO, ptxas runs in the link.
  CHECK(reading(compiles + links + whole("a", 24)) == "a 24/0/0;");
  CHECK(reading("nvcc -dc a.cu\n" + whole("a", 24) + "nvcc -dlto b.o\n") == "a 24/0/0+;");
  const auto separate = properties("_Z1fv") + frame(0) + "ptxas info    : Compile time = 1 ms\n";
  CHECK(reading(whole("a", 24) + separate) == "a 24/0/0+;");
  CHECK(reading("nvcc -G a.cu\n" + whole("a", 24) + separate) == "a 24/0/0;");
  CHECK(reading(whole("a", 24) + properties("_Z1fv$2") + frame(0)) == "a 24/0/0+;");
}

TEST_CASE("a failed build is told from talk of errors") {
  const auto has_gap = [](const std::string& line) {
    return !read_log(whole("a", 8) + line + "\n").gaps.empty();
  };
  for (const auto* line :
       {"make[2]: *** [Makefile:4: b.o] Error 1", "ninja: build stopped: subcommand failed.",
        "b.cu:1:10: fatal error: absent.h: No such file or directory",
        "nvcc fatal   : Unknown option", "2>b.cu(7): error : identifier is undefined",
        "nvlink error   : Undefined reference to 'f'",
        "ptxas b.ptx, line 9; error   : Unknown symbol", "Killed", "Build FAILED.", "..."}) {
    CAPTURE(line);
    CHECK(has_gap(line));
  }
  for (const auto* line :
       {"nvcc -Werror all-warnings -c error.cu", "b.cu(7): warning #177-D: error was declared",
        "make: [Makefile:9: clean] Error 1 (ignored)", "-- Performing Test HAS_X - Failed",
        "max error: 0.001", "    0 Error(s)"}) {
    CAPTURE(line);
    CHECK(!has_gap(line));
  }
}

TEST_CASE("no callee is listed as a kernel") {
  const auto headless = properties("a") + frame(8) + properties("f") + frame(0);
  CHECK(reading(headless + used(31)).empty());
  CHECK(reading(headless + "ptxas info    : Used 31 registers, used 0 barriers\n") == "f 31/0/0;");
  const auto spills_in = [](const std::string& name) {
    return "ptxas warning : Registers are spilled to local memory in function '" + name +
           "', 8 bytes spill stores, 8 bytes spill loads\n";
  };
  CHECK(reading(spills_in("k") + spills_in("_ZNK5Shape4areaEv") + spills_in("_Z1fv$1")) ==
        "k -/-/-;");
  CHECK(reading(spills_in("f") + whole("a", 8) + properties("f") + frame(0)) == "a 8/0/0;");
}

TEST_CASE("records are found in literals, in HTML and after grep") {
  CHECK(
      reading(
          R"(b"info : Function properties for \'a\':\ninfo : used 6 registers, 0 stack, 4 bytes smem\n")") ==
      "a 6/0/4;");
  CHECK(reading("<p>ptxas&nbsp;info : Compiling entry function &#39;a&#39; for &#39;sm_80&#39;<br>"
                "ptxas : info : Used 6 registers, 4 bytes smem</p>") == "a 6/-/4;");
  CHECK(reading(properties("a") + used(8) + properties("b") + frame(4) + used(9)) ==
        "a 8/-/0;b 9/4/0;");
  CHECK(reading("+ grep 'Compiling entry function' log\n" + entry("a") +
                "Used 99 registers, I think\n" + used(8)) == "a 8/-/0;");
}

TEST_CASE("talk about records, and their words in a name, are no records") {
  CHECK(reading(whole("a", 8) + properties("f") + frame(4) + "What does this mean?\n" + used(8)) ==
        "a 8/-/0;");
  CHECK(reading(whole("a", 8) +
                "I mean\n72 bytes stack frame\nand REG:32\ninfo: Compiling\nThanks") == "a 8/0/0;");
  CHECK(reading(whole("k(Function const&, Used const*)", 8)) ==
        "k(Function const&, Used const*) 8/0/0;");
}
