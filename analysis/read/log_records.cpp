#include "read/log_records.hpp"

#include "model/architecture.hpp"
#include "read/log_notices.hpp"
#include "read/log_terms.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"

#include <array>

namespace callcost {
namespace {

using namespace scan;

struct Phrase {
  std::string_view text;
  RecordKind kind;
  bool follows_figure = false;
};

// Where two phrases start alike, the longer stands first.
constexpr auto phrases = std::to_array<Phrase>({
    {"Compiling entry function", RecordKind::entry},
    {"Function properties for '", RecordKind::link_properties},
    {"Function properties for", RecordKind::properties},
    {"Function ", RecordKind::dump_function},
    {"Used ", RecordKind::usage},
    {"used ", RecordKind::link_usage},
    {"Stack size for entry function", RecordKind::unbounded_stack},
    {"Potential Performance Loss: ", RecordKind::notice},
    {"warpgroup.arrive is injected", RecordKind::notice},
    {"warpgroup.wait is injected", RecordKind::notice},
    {"Registers are spilled to local memory in function '", RecordKind::notice},
    {"Local memory used for function '", RecordKind::notice},
    {"Register allocation failed with register count", RecordKind::notice},
    {"Value of threads per SM for entry ", RecordKind::notice},
    {"Entry function '", RecordKind::notice},
    {"entry function '", RecordKind::notice},
    {"REG:", RecordKind::dump_usage},
    {"arch = ", RecordKind::dump_arch},
    {"bytes stack frame", RecordKind::frame, true},
    {"bytes gmem", RecordKind::module, true},
});

struct Anchor {
  RecordKind kind;
  std::size_t start; // of the record
  std::size_t body;  // what its parser reads
};

std::optional<Anchor> anchor_at(std::string_view line, std::size_t at) {
  const auto text = line.substr(at);
  const auto* phrase = std::ranges::find_if(phrases, [&](const Phrase& candidate) {
    return text[0] == candidate.text[0] && text.starts_with(candidate.text);
  });
  if (phrase == phrases.end()) {
    return std::nullopt;
  }
  if (phrase->follows_figure) {
    if (at < 2 || line[at - 1] != ' ' || !is_digit(line[at - 2])) {
      return std::nullopt;
    }
    const auto start = line.find_last_not_of("0123456789", at - 2) + 1;
    return Anchor{phrase->kind, start, start};
  }
  auto rest = text.substr(phrase->text.size());
  if (phrase->kind == RecordKind::link_usage && !(take_number(rest) && take(rest, " reg"))) {
    return std::nullopt; // "used 1 barriers" is a term
  }
  if (phrase->kind == RecordKind::usage && !take_number(rest)) {
    return std::nullopt;
  }
  return Anchor{phrase->kind, at, at + phrase->text.size()};
}

std::optional<Anchor> next_anchor(std::string_view line, const std::optional<Anchor>& previous) {
  const auto from = previous ? std::max(previous->body, previous->start + 1) : 0;
  // A demangled name may hold a type that is called Function.
  const bool in_name = previous && previous->kind != RecordKind::dump_usage &&
                       previous->kind != RecordKind::dump_arch;
  for (auto at = from; at < line.size(); ++at) {
    if (at == 0 || !is_word(line[at - 1])) {
      if (const auto anchor = anchor_at(line, at);
          anchor && anchor->start >= from &&
          (!in_name || anchor->kind != RecordKind::dump_function)) {
        return anchor;
      }
    }
  }
  return std::nullopt;
}

// In a log that was joined into one line, the next record's tag ends this one.
std::string_view before_next_tag(std::string_view text) {
  for (const auto* tag : {" ptxas ", " nvlink ", " info :"}) {
    text = text.substr(0, text.find(tag));
  }
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// A demangled name may hold quotation marks of its own, as in 'lambda'(int).
std::optional<Record> parse_entry(std::string_view text) {
  constexpr std::string_view between = "' for '";
  Record record{.kind = RecordKind::entry, .cut = true};
  if (!take(text, " '")) {
    return text.empty() ? std::optional(record) : std::nullopt;
  }
  const auto end = contains(text, between) ? text.find(between) : text.rfind('\'');
  if (end == nowhere) {
    return record;
  }
  record.name = text.substr(0, end);
  text.remove_prefix(end);
  if (!take(text, between)) {
    record.cut = text.size() > 1 && between.starts_with(text);
    return record;
  }
  record.arch = take_while(text, is_word);
  record.cut = text.empty();
  return record.cut || architecture_number(record.arch) ? std::optional(record) : std::nullopt;
}

std::optional<Record> parse_properties(std::string_view text) {
  text = trimmed(text);
  const auto parenthesis = text.rfind(')');
  auto rest = text;
  auto name = take_while(rest, [](char c) { return is_word(c) || c == '$' || c == '.'; });
  if (parenthesis != nowhere && !name.starts_with("_Z")) {
    const bool is_const = text.substr(parenthesis).starts_with(") const");
    name = text.substr(0, parenthesis + (is_const ? std::strlen(") const") : 1));
  }
  return Record{.kind = RecordKind::properties, .name = name, .cut = text.empty()};
}

// The text from after the opening quotation mark.
Record parse_quoted(std::string_view text, RecordKind kind, std::string_view closing) {
  const auto end = contains(text, closing) ? text.find(closing) : text.rfind('\'');
  Record record{.kind = kind, .name = text.substr(0, end), .cut = end == nowhere};
  if (const auto target = text.rfind(" (t"); !record.cut && target != nowhere && target > end) {
    read_target(text.substr(target), record);
  }
  return record;
}

// `whole` begins with the record's phrase, and `text` after it.
std::optional<Record> parse_record(RecordKind kind, std::string_view before, std::string_view whole,
                                   std::string_view text) {
  switch (kind) {
  case RecordKind::notice:
    return parse_notice(before, whole);
  case RecordKind::module:
    return Record{.kind = kind};
  case RecordKind::entry:
    return parse_entry(text);
  case RecordKind::properties:
    return parse_properties(text);
  case RecordKind::frame:
    return parse_frame(text);
  case RecordKind::usage:
  case RecordKind::link_usage:
    return parse_usage(text, kind);
  case RecordKind::link_properties:
    return parse_quoted(text, kind, "': ");
  case RecordKind::unbounded_stack: {
    auto record =
        take(text, " '") ? parse_quoted(text, kind, "' cannot") : Record{.kind = kind, .cut = true};
    record.text = whole.substr(0, whole.rfind(" (target"));
    return record;
  }
  case RecordKind::dump_arch:
    text = take_while(text, is_word);
    return architecture_number(text) ? std::optional(Record{.kind = kind, .arch = text})
                                     : std::nullopt;
  case RecordKind::dump_function:
    text = text.substr(0, text.rfind(':') + 1);
    return Record{.kind = kind, .name = text.substr(0, text.size() - 1)};
  case RecordKind::dump_usage:
    break;
  }
  return parse_dump_usage(text);
}

// With no tag, only the whole grammar tells a record from talk about one.
bool stands_without_tag(const Record& record, std::string_view body,
                        std::optional<RecordKind> previous) {
  if (record.kind == RecordKind::usage || record.kind == RecordKind::link_usage) {
    take_number(body);
    return !record.cut && take(body, " registers") &&
           (take(body, ",") ? starts_with_term(body)
                            : body.empty() && record.kind == RecordKind::usage);
  }
  // These two kinds of record never have a tag, so a part of one counts only in its usual place.
  return !record.cut || (record.kind == RecordKind::frame && previous == RecordKind::properties) ||
         (record.kind == RecordKind::dump_usage && previous == RecordKind::dump_function);
}

// "ptxas info : Compiling entr"
bool ends_inside_phrase(std::string_view line) {
  const auto colon = line.rfind(':');
  if (colon == nowhere || !(contains(line, "ptxas") || contains(line, "nvlink")) ||
      !ends_with_tag(line.substr(0, colon + 1))) {
    return false;
  }
  const auto rest = trimmed(line.substr(colon + 1));
  return !rest.empty() && std::ranges::any_of(phrases, [&](const Phrase& phrase) {
    return !phrase.follows_figure && phrase.kind != RecordKind::notice &&
           phrase.text.starts_with(rest);
  });
}

} // namespace

bool ends_with_tag(std::string_view text) {
  text = trimmed(text);
  return text.ends_with("info :") || text.ends_with("info:");
}

bool may_hold_record(std::string_view line) {
  // Each mark starts with a letter that is rare in a build log, since the search stops at every
  // one.
  constexpr auto marks =
      std::to_array<std::string_view>({"fo ", "fo:", "fo&", "Compil", "Function", "Stack", "Used",
                                       "gister", "gcount", "ytes", "Value of", "REG:", "= sm_"});
  return std::ranges::any_of(marks, [&](auto mark) { return contains(line, mark); });
}

LineRecords parse_records(std::string_view line, std::optional<RecordKind> previous) {
  LineRecords found;
  // PowerShell repeats the first line of standard error here, shortened.
  if (contains(line, "CategoryInfo")) {
    return found;
  }
  for (auto anchor = next_anchor(line, std::nullopt); anchor;) {
    const auto next = next_anchor(line, anchor);
    const auto end = next ? next->start : line.size();
    const auto before = line.substr(0, anchor->start);
    const auto body = before_next_tag(line.substr(anchor->body, end - anchor->body));
    const std::string_view whole(line.begin() + anchor->start, body.end());
    const auto record = parse_record(anchor->kind, before, whole, body);
    if (record && (ends_with_tag(before) || stands_without_tag(*record, body, previous))) {
      check_name_length(record->name);
      if (found.records.empty()) {
        found.before = before;
      }
      found.records.push_back(*record);
      previous = record->kind;
    }
    anchor = next;
  }
  if (ends_inside_phrase(line)) {
    found.records.push_back({.cut = true});
  }
  return found;
}

} // namespace callcost
