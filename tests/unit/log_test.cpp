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
  const auto shown = [](Figure figure) { return figure ? std::to_string(*figure) : "-"; };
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
  CHECK(reading(log + whole("a", 30, "sm_90")) == "a 62/0/256;a 30/0/0;");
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
        "a 8/0/0;");
  CHECK(reading(whole("a", 8) +
                "I mean\n72 bytes stack frame\nand REG:32\ninfo: Compiling\nThanks") == "a 8/0/0;");
  CHECK(reading(whole("k(Function const&, Used const*)", 8)) ==
        "k(Function const&, Used const*) 8/0/0;");
}
