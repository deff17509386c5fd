#include "read/log_signs.hpp"

#include "read/log_terms.hpp"
#include "read/scan.hpp"

#include <array>

namespace callcost {
namespace {

using namespace scan;

// A flag must match whole, so that "-dc" is not found in "-dcuda", nor "-rdc" in "-rdc=false".
bool starts_with_flag(std::string_view text, std::initializer_list<std::string_view> flags) {
  return std::ranges::any_of(flags, [&](std::string_view flag) {
    auto rest = text;
    return take(rest, flag) && (rest.empty() || rest[0] == ' ' || rest[0] == '"');
  });
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool ends_with_any(std::string_view text, std::initializer_list<std::string_view> ends) {
  return std::ranges::any_of(ends, [&](auto end) { return text.ends_with(end); });
}

// "k.cu(3): error: ", "ptxas fatal   : ", "make: *** " or "ninja: build stopped".
bool is_failure_at_colon(std::string_view before, std::string_view after) {
  if (!after.starts_with(' ')) {
    return false;
  }
  before = trimmed(before);
  if (starts_with_any(after, {" error:", " error ", " fatal error", " catastrophic error"})) {
    return !before.empty() && (is_digit(before.back()) ||
                               ends_with_any(before, {")", "ptxas", "nvlink", "nvcc", "cc1plus"}));
  }
  if (ends_with_any(before, {"error", "fatal"})) {
    before.remove_suffix(std::strlen("error"));
    return ends_with_any(trimmed(before), {"ptxas", "nvlink", "nvcc", "fatbinary", ";"});
  }
  return (after.starts_with(" *** ") && contains(before, "make")) ||
         after.starts_with(" build stopped");
}

bool tells_of_failure(std::string_view line) {
  for (auto at = line.find(':'); at != nowhere; at = line.find(':', at + 1)) {
    if (is_failure_at_colon(line.substr(0, at), line.substr(at + 1))) {
      return true;
    }
  }
  return line == "Killed" || line == "Terminated" || line.ends_with("Build FAILED.") ||
         (line.ends_with("\".") && contains(line, " detected in the compilation of "));
}

} // namespace

void BuildSigns::read(std::string_view line) {
  constexpr std::size_t longest_quoted = 200;
  if (!failure && tells_of_failure(line)) {
    failure = trimmed(line).substr(0, longest_quoted);
  }
  if (contains(line, "Linking CUDA device code") || contains(line, "NVCC intermediate link")) {
    ++links_announced;
    is_linking = true;
  } else if (is_linking && contains(line, "Building ")) {
    is_linking = false;
  }
  read_flags(line);
  read_member(line);
}

void BuildSigns::read_flags(std::string_view line) {
  bool is_relocatable = false;
  bool optimises_at_link = false;
  bool links = false;
  std::optional<bool> runs_nvcc;
  for (auto at = line.find('-', 1); at != nowhere; at = line.find('-', at + 1)) {
    if (line[at - 1] != ' ' && line[at - 1] != '"') {
      continue;
    }
    const auto flag = line.substr(at);
    optimises_at_link |= starts_with_flag(flag, {"-dlto", "--dlink-time-opt"});
    links |= starts_with_flag(flag, {"-dlink", "--device-link"});
    debugs |= starts_with_flag(flag, {"-G", "--device-debug"}) && !contains(line, "cmake ");
    dump_of_object |= starts_with_flag(flag, {"--compile-only"}) && contains(line, "Options = ");
    is_relocatable |= starts_with_flag(
        flag, {"-rdc=true", "-rdc true", "--relocatable-device-code=true",
               "--relocatable-device-code true", "-fgpu-rdc", "-fcuda-rdc", "--device-c"});
    // tar, gzip and xz have a -dc too.
    if (!runs_nvcc && starts_with_flag(flag, {"-dc"})) {
      runs_nvcc = contains(line, "nvcc") || contains(line, ".cu");
      is_relocatable |= *runs_nvcc;
    }
  }
  link_commands += links ? 1 : 0;
  link_time_optimised |= optimises_at_link;
  if (links || is_relocatable) {
    is_linking = links;
  }
  if (is_relocatable && !links && !optimises_at_link) {
    compiles_relocatable |= !contains(line, "lto_") || contains(line, "sm_");
  }
}

void BuildSigns::read_member(std::string_view line) {
  if (take(line, "member ") && line.ends_with(':')) {
    member_without_code_ = member_without_code();
    member_ = line.substr(0, line.size() - 1);
    member_has_code_ = member_has_source_ = false;
  } else if (take(line, "Fatbin ")) {
    (line.starts_with("elf") ? member_has_code_ : member_has_source_) = true;
  }
}

std::optional<std::string> BuildSigns::member_without_code() const {
  const bool is_one = !member_.empty() && member_has_source_ && !member_has_code_;
  return member_without_code_ || !is_one ? member_without_code_ : member_;
}

bool is_relocatable_symbol(std::string_view symbol) {
  const auto last = symbol.find_last_not_of("0123456789");
  return symbol.starts_with("__nv_static_") ||
         (symbol.starts_with("_Z") && last + 1 < symbol.size() && symbol[last] == '$');
}

bool begins_record_line(std::string_view line, std::string_view tag) {
  if (line.ends_with(" ms")) {
    return false; // "Compile time = 7.120 ms" ends a kernel's report
  }
  const auto last_word = line.substr(line.rfind(' ') + 1);
  const auto shared = std::min(line.size(), tag.size());
  const auto alike = [](char one, char other) {
    return one == other || (is_digit(one) && is_digit(other));
  };
  return contains(line, "ptxas") || contains(line, "nvlink") ||
         (shared > 0 && std::ranges::equal(line.substr(0, shared), tag.substr(0, shared), alike)) ||
         std::ranges::any_of(std::array{"ptxas", "nvlink", "Function", "Fatbin"},
                             [&](std::string_view word) { return word.starts_with(last_word); });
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
