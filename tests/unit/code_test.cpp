#include "model/error.hpp"
#include "read/code.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <doctest/doctest.h>

#include <numeric>

#include <random>

using namespace callcost;

namespace {

constexpr const char* kernel_symbol = "_Z4seedPi";

struct Built {
  std::string bytes;
  std::string listing;
};

Built build(const std::string& arch, const std::string& rdc) {
  static const auto toolkit = find_toolkit();
  const TemporaryFolder folder;
  const auto cubin = folder.path() / "seed.cubin";
  output_of({{toolkit.nvcc, "-arch=" + arch, "-rdc=" + rdc, "-lineinfo", "-cubin",
              Path(FIXTURES) / "../fuzz/seed.cu", "-o", cubin}});
  return {read_file(cubin), output_of({{toolkit.nvdisasm, "-c", "-g", cubin}})};
}

const std::vector<Built>& builds() {
  static const std::vector<Built> all{build("sm_75", "false"), build("sm_120", "true")};
  return all;
}

// One letter for each instruction: save, pressure, local, unclear, or a dot.
std::string stack_uses(const std::vector<std::string>& instructions) {
  std::string text = ".section\t.text.f,\"ax\"\n.type f,@function\nf:\n";
  for (const auto& instruction : instructions) {
    text += "/*10000*/ " + instruction + " ;\n";
  }
  const auto listing = parse_listing(text, LineTable(Cubin()));
  std::string letters;
  for (const auto& instruction : listing.functions.at(0).instructions) {
    letters += std::string_view(".splu").at(static_cast<std::size_t>(instruction.stack_use));
  }
  return letters;
}

} // namespace

TEST_CASE("a listing gives each instruction's parts, and drops the padding") {
  const auto listing = parse_listing(R"(
	.section	.text.k,"ax",@progbits
        .type           k,@function
        .other          k,@"STO_CUDA_ENTRY STV_DEFAULT"
k:
        /*1fff0*/              @!P0 CALL.ABS.NOINC `(_Z1fv) ;
        /*20000*/                   CALL.REL.NOINC `(.L_x_1) ;
.L_x_1:
        /*20010*/                   EXIT ;
.L_x_2:
        /*20020*/                   BRA `(.L_x_2);
        /*20030*/                   NOP;
)",
                                     LineTable(Cubin()));
  const auto& instructions = listing.find("k")->instructions;
  REQUIRE(instructions.size() == 3);
  CHECK(instructions[0].address == 0x1fff0);
  CHECK(instructions[0].text() == "@!P0 CALL.ABS.NOINC `(_Z1fv)");
  CHECK(instructions[0].call_target == "_Z1fv");
  CHECK(!instructions[1].is_call);
}

TEST_CASE("stack traffic is told apart by what the slot holds") {
  CHECK(stack_uses({"STL [R1], R16", "MOV R16, R4", "LDL R16, [R1]"}) == "s.s");
  CHECK(stack_uses({"MOV R16, R4", "STL [R1], R16", "LDL R16, [R1]"}) == ".pp");
  CHECK(stack_uses({"STL [R1], R4", "IADD3 R5, R1, R0, RZ", "LDL R4, [R5]"}) == "l.l");
  CHECK(stack_uses({"MOV R5, R1", "STL [R1+0x8], R4", "LDL R4, [R1+0x8]"}) == ".uu");
  CHECK(stack_uses({"MOV R5, R1", "STL [R1+0x8], R4", "LDL.LU R4, [R1+0x8]"}) == ".pp");
  // A store that is never loaded: a dead spill, an argument, or either.
  CHECK(stack_uses({"STL [R1], R4", "STL [R1+0x4], R4", "LDL R4, [R1+0x4]"}) == "ppp");
  CHECK(stack_uses({"STL [R1], R4", "CALL.ABS.NOINC `(g)"}) == "l.");
  CHECK(stack_uses({"STL [R1], R4", "STL [R1+0x4], R4", "CALL.ABS.NOINC `(g)",
                    "LDL R4, [R1+0x4]"}) == "up.p");
}

TEST_CASE("an indirect call reaches the functions whose address is taken") {
  for (const auto& [bytes, text] : builds()) {
    const auto listing = parse_listing(text, LineTable(Cubin()));
    const auto reached = reached_functions(parse_cubin(bytes), listing, kernel_symbol);
    CHECK(reached.size() == listing.functions.size());
    CHECK(reached.at(0)->symbol == kernel_symbol);
    CHECK_THROWS_AS(read_code(parse_cubin(bytes), listing, "absent"), Error);
  }
}

TEST_CASE("a register count can be raised in place, which changes the hash") {
  for (const auto& [bytes, text] : builds()) {
    const auto raised = with_register_count(bytes, kernel_symbol, 100);
    CHECK(std::inner_product(bytes.begin(), bytes.end(), raised.begin(), 0, std::plus(),
                             std::not_equal_to()) == 2);
    const TemporaryFolder folder;
    write_file(folder.path() / "raised.cubin", raised);
    const auto dump =
        output_of({{installation().cuobjdump, "-res-usage", folder.path() / "raised.cubin"}});
    CHECK(dump.find("REG:100 ") != std::string::npos);
    const auto listing = parse_listing(text, LineTable(Cubin()));
    CHECK(read_code(parse_cubin(raised), listing, kernel_symbol).hash !=
          read_code(parse_cubin(bytes), listing, kernel_symbol).hash);
  }
}

TEST_CASE("a damaged cubin or listing is read or refused, and a truncated cubin is refused") {
  std::size_t refused = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    std::mt19937 dice(seed);
    auto [bytes, text] = builds()[seed % 2];
    CHECK_THROWS_AS(parse_cubin(bytes.substr(0, dice() % bytes.size())), Error);
    for (int damage = 0; damage < 8; ++damage) {
      bytes[dice() % bytes.size()] = static_cast<char>(dice());
      text[dice() % text.size()] = static_cast<char>(dice());
    }
    try {
      const auto cubin = parse_cubin(bytes);
      read_code(cubin, parse_listing(text, LineTable(cubin)), kernel_symbol);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
  CHECK(refused < 400);
}
