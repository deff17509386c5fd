// Seeded: a failure names its seed, and repeats.

#include "inspect/budget_gate.hpp"
#include "inspect/inputs.hpp"
#include "inspect/rules.hpp"
#include "metrics/selection.hpp"
#include "read/log.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

using namespace callcost;

namespace {

// A build's log, and the offsets at which one record ends and another may begin.
struct InventedLog {
  std::string text;
  std::vector<std::size_t> record_ends{0};
  std::string prefix;

  void add_record(std::initializer_list<std::string> lines) {
    for (const auto& line : lines) {
      text += prefix + line + "\n";
    }
    record_ends.push_back(text.size());
  }
};

// Few names, so that the builds of one gate have namesakes.
InventedLog invent_log(std::mt19937& engine) {
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(engine() % limit); };
  const auto rarely = [&](unsigned figure) { return below(6) == 0 ? figure : 0; };
  InventedLog log{.prefix = std::array{"", "12:30:01 ", "#14 3.21 "}.at(below(3))};
  const bool is_relocatable = below(3) == 0;
  if (is_relocatable) {
    log.add_record({"nvcc -rdc=true -c k.cu"});
  }
  log.add_record({"ptxas info    : 0 bytes gmem"});
  const auto count = 1 + below(3);
  for (unsigned kernel = 0; kernel < count; ++kernel) {
    const auto spills = rarely(16);
    log.add_record(
        {fmt::format("ptxas info    : Compiling entry function 'k{}' for 'sm_90'", kernel),
         fmt::format("ptxas info    : Function properties for k{}", kernel),
         fmt::format("    {0} bytes stack frame, {0} bytes spill stores, {0} bytes spill loads",
                     spills),
         fmt::format("ptxas info    : Used {} registers, used 1 barriers, {} bytes smem",
                     24 + rarely(100), 16 + rarely(4000))});
    if (below(4) == 0) {
      log.add_record(
          {"ptxas info    : Function properties for _Z1fv",
           fmt::format("    {0} bytes stack frame, {0} bytes spill stores, {0} bytes spill loads",
                       8 * below(2))});
    }
  }
  for (unsigned kernel = 0; is_relocatable && kernel < count && below(5) != 0; ++kernel) {
    log.add_record(
        {fmt::format("nvlink info    : Function properties for 'k{}':", kernel),
         fmt::format("nvlink info    : used {} registers, {} stack, 16 bytes smem, 0 bytes lmem",
                     24 + rarely(100), rarely(16))});
  }
  return log;
}

Inventory inventory_of(std::string_view text) {
  auto inventory = input_from_log(read_log(text), "log").inventory;
  drop_superseded(inventory.entries);
  return inventory;
}

Budget invent_budget(std::mt19937& engine) {
  Allowance allowance{.pattern = engine() % 2 == 0 ? "*" : "k0"};
  const auto* name = std::array{"registers", "spills", "stack", "shared"}.at(engine() % 4);
  allowance.limits = {{metrics_named(name).at(0), engine() % 2 == 0 ? 4 : 32}};
  return {allowance};
}

} // namespace

TEST_CASE("one more input never turns a gate's failure into a pass") {
  std::array<int, 3> outcomes{};
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    std::mt19937 engine(seed);
    const auto budget = invent_budget(engine);
    auto inputs = inventory_of(invent_log(engine).text);
    const auto alone = check_budget(budget, inputs, {}).exit_code();
    ++outcomes.at(static_cast<std::size_t>(alone));
    inputs.append(inventory_of(invent_log(engine).text));
    const auto together = check_budget(budget, inputs, {}).exit_code();
    CHECK((alone == ExitCode::done || together != ExitCode::done));
    // Within one input, such as a folder, a linked kernel stands for its relocatable form.
    drop_superseded(inputs.entries);
    CHECK((alone != ExitCode::check_failed ||
           check_budget(budget, inputs, {}).exit_code() != ExitCode::done));
  }
  CHECK(std::ranges::min(outcomes) > 50);
}

TEST_CASE("a log that is cut inside any record passes no gate") {
  int whole_logs_that_pass = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 engine(seed);
    const auto log = invent_log(engine);
    const Budget lenient{{.pattern = "*", .limits = {{metrics_named("registers").at(0), 255}}}};
    const std::vector rules{parse_rule("registers>255")};
    const auto whole = inventory_of(log.text);
    whole_logs_that_pass += check_budget(lenient, whole, {}).breaches.empty() ? 1 : 0;
    for (std::size_t size = 1; size < log.text.size(); ++size) {
      if (std::ranges::count(log.record_ends, size) > 0) {
        continue;
      }
      const auto text = log.text.substr(0, size);
      CAPTURE(text);
      const auto cut = inventory_of(text);
      REQUIRE(check_budget(lenient, cut, {}).exit_code() != ExitCode::done);
      REQUIRE(check_rules(rules, compare(whole, cut)).exit_code() != ExitCode::done);
      REQUIRE(check_rules(rules, compare(cut, whole)).exit_code() != ExitCode::done);
    }
  }
  CHECK(whole_logs_that_pass > 20);
}
