#include "read/log_signs.hpp"

#include "read/log_terms.hpp"
#include "read/scan.hpp"

namespace callcost {
namespace {

using namespace scan;

// Whole, so that "-dc" is not found in "-dcuda", nor "-rdc" in "-rdc=false".
bool starts_with_flag(std::string_view text, std::initializer_list<std::string_view> flags) {
  return std::ranges::any_of(flags, [&](std::string_view flag) {
    auto rest = text;
    return take(rest, flag) && (rest.empty() || rest[0] == ' ' || rest[0] == '"');
  });
}

} // namespace

void BuildSigns::read(std::string_view line) {
  const bool is_dump = contains(line, "Options = ");
  std::optional<bool> runs_nvcc;
  for (auto at = line.find('-', 1); at != nowhere; at = line.find('-', at + 1)) {
    if (line[at - 1] != ' ' && line[at - 1] != '"') {
      continue;
    }
    const auto flag = line.substr(at);
    link_time_optimised |= starts_with_flag(flag, {"-dlto", "--dlink-time-opt"});
    dump_of_object |= is_dump && starts_with_flag(flag, {"--compile-only"});
    relocatable |= starts_with_flag(
        flag, {"-rdc=true", "-rdc true", "--relocatable-device-code=true",
               "--relocatable-device-code true", "-fgpu-rdc", "-fcuda-rdc", "--device-c"});
    // tar, gzip and xz have a -dc too.
    if (!runs_nvcc && starts_with_flag(flag, {"-dc"})) {
      runs_nvcc = contains(line, "nvcc") || contains(line, ".cu");
      relocatable |= *runs_nvcc;
    }
  }
}

void BuildSigns::read_symbol(std::string_view symbol) {
  relocatable |= symbol.starts_with("__nv_static_");
}

bool ends_open_records(std::string_view line) {
  constexpr std::size_t longest_gap = 24;
  const auto bare = line.size() <= longest_gap ? trimmed(line, " >[]()<") : "";
  return bare == "..." || bare == "…" || bare == "snip" || contains(line, "ptxas fatal");
}

bool continues_record(std::string_view line, const LineEnding& previous) {
  const auto start = trimmed(line, " >");
  switch (previous.kind) {
  case RecordKind::entry:
    return !previous.has_arch && contains(line, "for 'sm_");
  case RecordKind::usage:
  case RecordKind::link_usage: {
    const auto comma = line.find(',');
    return start.starts_with("(target") ||
           (comma != nowhere && (comma == 0 || !is_word(line[comma - 1])) &&
            starts_with_term(line.substr(comma + 1)));
  }
  case RecordKind::dump_usage:
    return contains(line, "SAMPLER:");
  default:
    return false;
  }
}

} // namespace callcost
