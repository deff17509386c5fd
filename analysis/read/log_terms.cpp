#include "read/log_terms.hpp"

#include "model/architecture.hpp"
#include "read/scan.hpp"

#include <array>

namespace callcost {
namespace {

using namespace scan;

constexpr auto units = std::to_array<std::string_view>(
    {"bytes smem", "bytes cumulative stack size", "stack", "bytes lmem", "bytes cmem[", "barriers",
     "textures", "surfaces", "samplers"});

// "24+16", as old toolkits give the kernel's part and the system's.
OptionalCount take_sum(std::string_view& text) {
  auto sum = take_number(text);
  if (sum && take(text, "+")) {
    *sum += take_number(text).value_or(0);
  }
  return sum;
}

struct Term {
  OptionalCount number;
  std::string_view unit; // empty for one that is not known here
  bool cut = false;
};

Term take_term(std::string_view& text) {
  take(text, " ");
  if (std::string_view("used").starts_with(text)) {
    return {.cut = true};
  }
  take(text, "used ");
  Term term{.number = take_sum(text)};
  take(text, " ");
  for (const auto unit : units) {
    if (term.number && take(text, unit)) {
      term.unit = unit;
      if (unit.ends_with('[')) {
        take_number(text);
        term.cut = !take(text, "]") && text.empty();
      }
      return term;
    }
  }
  term.cut =
      term.number && std::ranges::any_of(units, [&](auto unit) { return unit.starts_with(text); });
  if (term.number) {
    text.remove_prefix(std::min(text.find_first_of(",("), text.size()));
  }
  return term;
}

} // namespace

bool starts_with_term(std::string_view text) { return !take_term(text).unit.empty(); }

void read_target(std::string_view text, Record& record) {
  constexpr std::string_view opening = "(target: ";
  text = trimmed(text);
  if (!take(text, opening)) {
    record.cut |= !text.empty() && opening.starts_with(text);
    return;
  }
  const auto arch = take_while(text, is_word);
  record.cut |= text.empty();
  if (text.starts_with(')') && architecture_number(arch)) {
    record.arch = arch;
  }
}

std::optional<Record> parse_frame(std::string_view text) {
  Record record{.kind = RecordKind::frame};
  auto& figures = record.resources;
  for (const auto& [figure, words] :
       {std::pair<OptionalCount*, std::string_view>{&figures.stack_bytes, " bytes stack frame, "},
        {&figures.spill_store_bytes, " bytes spill stores, "},
        {&figures.spill_load_bytes, " bytes spill loads"}}) {
    record.has_negative_spills |= take(text, "-");
    const auto number = take_number(text);
    if (!number || !take(text, words)) {
      record.cut = true;
      return words.starts_with(text) ? std::optional(record) : std::nullopt;
    }
    *figure = number;
  }
  if (record.has_negative_spills) {
    figures.spill_store_bytes = figures.spill_load_bytes = std::nullopt;
  }
  return record;
}

std::optional<Record> parse_usage(std::string_view text, RecordKind kind) {
  constexpr std::string_view registers = " registers";
  Record record{.kind = kind};
  const auto count = take_number(text);
  if (!count || !take(text, registers)) {
    record.cut = true;
    return count && registers.starts_with(text) ? std::optional(record) : std::nullopt;
  }
  record.resources.registers = count;
  // "Used 32 registers, which is too many" and "256 bytes smem, ..." leave the rest unsaid.
  bool whole = !text.starts_with("...") && !text.starts_with(" ...");
  while (whole && take(text, ",")) {
    const auto term = take_term(text);
    record.cut = term.cut;
    whole = term.number && !term.cut && (!term.unit.empty() || !contains(text.substr(0, 4), "..."));
    record.names_barriers |= term.unit == "barriers";
    if (term.unit == "bytes smem") {
      record.resources.shared_bytes = term.number;
    } else if (term.unit == "stack" || term.unit == "bytes cumulative stack size") {
      record.resources.stack_bytes = term.number;
    }
  }
  // ptxas leaves out a term that is 0. nvlink prints them all.
  if (whole && kind == RecordKind::usage) {
    record.resources.shared_bytes = record.resources.shared_bytes.value_or(0);
  }
  read_target(text, record);
  return record;
}

std::optional<Record> parse_dump_usage(std::string_view text) {
  Record record{.kind = RecordKind::dump_usage};
  auto& figures = record.resources;
  figures.registers = take_number(text);
  if (!figures.registers) {
    return std::nullopt;
  }
  if (take(text, " STACK:") && !take(text, "UNKNOWN")) {
    figures.stack_bytes = take_number(text);
  }
  const auto shared = take(text, " SHARED:") ? take_number(text) : std::nullopt;
  if (!text.starts_with(" L")) {
    // A figure at the very end of a line may have lost digits.
    return Record{.kind = RecordKind::dump_usage, .cut = true};
  }
  figures.shared_bytes = shared;
  // Only a kernel has the bank of launch arguments. From sm_90 on, cuobjdump also gives any other
  // function 0 registers.
  if (figures.registers == 0 || (contains(text, "TEXTURE:") && !contains(text, "CONSTANT[0]"))) {
    figures = {};
  }
  return record;
}

} // namespace callcost
