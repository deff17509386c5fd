// The libFuzzer targets, one for each reader; CALLCOST_FUZZ names the one to run. A reader may
// refuse its input with an Error. Anything else that stops it is a fault.

#include "inspect/budget.hpp"
#include "inspect/budget_gate.hpp"
#include "inspect/rules.hpp"
#include "inspect/saved_kernels.hpp"
#include "metrics/selection.hpp"
#include "metrics/sorting.hpp"
#include "read/code.hpp"
#include "read/content.hpp"
#include "read/line_table.hpp"
#include "read/log.hpp"
#include "read/stack_screen.hpp"

#include <cstdlib>
#include <map>

namespace {

using namespace callcost;

// Ends the first of two inputs in one. tests/fuzz/run writes it too.
constexpr std::string_view divider = "\n=====\n";

std::pair<std::string_view, std::string_view> halves(std::string_view input) {
  const auto at = std::min(input.find(divider), input.size());
  return {input.substr(0, at), input.substr(std::min(at + divider.size(), input.size()))};
}

void fuzz_log(std::string_view input) {
  const auto whole = read_log(input);
  LogReader reader("in pieces");
  reader.feed(input.substr(0, input.size() / 2));
  reader.feed(input.substr(input.size() / 2));
  if (reader.finish().kernels.size() != whole.kernels.size()) {
    std::abort();
  }
}

void fuzz_binary(std::string_view input) {
  check_is_whole(content_of(input), input.size(), [&](std::uint64_t offset, std::size_t size) {
    return std::string(input.substr(offset, size));
  });
  kernels_with_doubtful_stack(parse_cubin(input));
  static_cast<void>(LineTable(parse_cubin(input)).row_at(".text.k", 0));
  uncompiled_code_in(input);
  for (auto& kernel : kernels_of(parse_cubin(input))) {
    if (with_register_count(std::string(input), kernel.symbol, 100).size() != input.size()) {
      std::abort();
    }
    occupancy_of({std::move(kernel)}, {});
  }
}

void fuzz_listing(std::string_view input) {
  const auto [text, bytes] = halves(input);
  const auto cubin = parse_cubin(bytes);
  const auto listing = parse_listing(text, LineTable(cubin));
  for (const auto& function : listing.functions) {
    Kernel kernel{.symbol = function.symbol};
    add_machine_code(cubin, listing, kernel);
  }
}

// A saved result, and a rule or a budget to hold it to.
void fuzz_gate(std::string_view input) {
  const auto [bound, result] = halves(input);
  const auto before = read_saved_result(result, "result");
  if (bound.starts_with('{')) {
    check_budget(read_budget(bound, "budget"), before, {});
    return;
  }
  auto after = before;
  after.entries.pop_back();
  sort_entries(after.entries, "worst");
  check_rules({parse_rule(std::string(bound))}, compare(before, after));
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const chosen = std::getenv("CALLCOST_FUZZ");
  static const auto target = std::map<std::string, void (*)(std::string_view)>{
      {"log", fuzz_log},
      {"binary", fuzz_binary},
      {"listing", fuzz_listing},
      {"gate", fuzz_gate}}.at(chosen == nullptr ? "log" : chosen);
  try {
    target({data, size});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
