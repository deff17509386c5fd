#include "metrics/selection.hpp"

#include "metrics/figures.hpp"
#include "metrics/occupancy.hpp"
#include "model/error.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace callcost {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// Where the operator's name starts, if the character at `at` is part of one such as operator<<.
std::size_t operator_at(std::string_view name, std::size_t at) {
  constexpr std::string_view word = "operator";
  const auto last = name.find_last_not_of("<>=-*", at);
  const auto before = name.substr(0, last + 1);
  const auto start = before.size() - word.size();
  if (!before.ends_with(word) || (start > 0 && is_word_letter(name[start - 1]))) {
    return std::string_view::npos;
  }
  for (const std::string_view symbol :
       {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"}) {
    if (name.substr(before.size()).starts_with(symbol)) {
      return at < before.size() + symbol.size() ? start : std::string_view::npos;
    }
  }
  return std::string_view::npos;
}

std::string_view without_last(std::string_view name, char closing) {
  const auto start = name.ends_with(closing) ? last_piece(name) : 0;
  return start == 0 || is_word_letter(name[start]) ? name : name.substr(0, start);
}

} // namespace

// Names are read from the end because a return type may hold a bare <, as in enable_if<(N)<(8)>.
// Elsewhere comparisons stand in round brackets, within which angles are not counted.
std::size_t last_piece(std::string_view name) {
  int brackets = 0;
  int angles = 0;
  for (auto at = name.size(); at-- > 0;) {
    const char letter = name[at];
    if (letter == ')' || letter == '}' || letter == ']') {
      ++brackets;
    } else if (letter == '(' || letter == '{' || letter == '[') {
      --brackets;
    } else if (brackets == 0 && (letter == '<' || letter == '>')) {
      const auto start = operator_at(name, at);
      angles += start != std::string_view::npos ? 0 : letter == '>' ? 1 : -1;
      at = std::min(at, start);
    }
    if (brackets <= 0 && angles <= 0) {
      return at;
    }
  }
  return 0;
}

std::string_view without_return_type(std::string_view name) {
  auto rest = without_last(name.substr(0, name.rfind(')') + 1), ')');
  // Only a template's symbol records its return type.
  if (!rest.ends_with('>')) {
    return name.substr(name.starts_with("void ") ? 5 : 0);
  }
  while (!rest.empty()) {
    const auto after = name.substr(rest.size());
    // As in "operator< <int>", "operator new" and "f() const::{lambda()#1}".
    if (rest.ends_with(' ') && !after.starts_with('<') && !rest.ends_with("operator ") &&
        !after.starts_with("const::")) {
      return after;
    }
    rest = rest.substr(0, last_piece(rest));
  }
  return name;
}

std::string_view without_signature(std::string_view name) {
  // A member's `const` or `&` follows its parameters.
  const auto end = name.rfind(')');
  const bool is_qualified = end != std::string_view::npos && name.substr(end).starts_with(") ");
  return without_last(without_return_type(is_qualified ? name.substr(0, end + 1) : name), ')');
}

std::string_view bare_name(std::string_view name) {
  return without_last(without_signature(name), '>');
}

bool name_matches(const std::string& pattern, const Entry& entry) {
  const auto& name = entry.kernel.name;
  const auto matches = [&](std::string_view text) {
    return pattern == text || matches_glob(pattern, std::string(text));
  };
  // The return type is left out, or --exclude 'std::*' would hide every kernel that returns an
  // enable_if.
  const std::string own(without_return_type(name));
  return pattern == name || matches(own) || (own != name && matches("void " + own)) ||
         matches(without_signature(name)) || matches(bare_name(name)) ||
         matches(entry.kernel.symbol) || (entry.row && matches(entry.row->variant));
}

std::string architecture_key(const std::optional<std::string>& arch) {
  auto key = arch.value_or("");
  if (key.ends_with('f')) {
    key.pop_back();
  }
  return key;
}

std::string suggest_names(const std::string& pattern, const std::vector<Entry>& entries) {
  constexpr std::size_t longest = 80;
  std::set<std::string> names;
  for (const auto& entry : entries) {
    names.emplace(bare_name(entry.title()).substr(0, longest));
  }
  return fmt::format(
      "Did you mean {}?",
      listed(nearest_names(pattern.substr(0, longest), {names.begin(), names.end()}), "or"));
}

bool Selection::takes_architecture(const std::optional<std::string>& arch) const {
  // A selection of sm_90 takes sm_90a too.
  return architectures.empty() || std::ranges::any_of(architectures, [&](const auto& wanted) {
           return arch == wanted + "a" || architecture_key(arch) == architecture_key(wanted);
         });
}

bool Selection::takes(const Entry& entry) const {
  const auto matches = [&](const std::string& pattern) { return name_matches(pattern, entry); };
  return takes_architecture(entry.kernel.arch) &&
         (only.empty() || std::ranges::any_of(only, matches)) &&
         std::ranges::none_of(excluded, matches);
}

void check_selection(const Selection& selection, const std::vector<Entry>& entries) {
  const auto takes_any = [&](const Selection& part) {
    return std::ranges::any_of(entries, [&](const Entry& entry) { return part.takes(entry); });
  };
  for (const auto& arch : selection.architectures) {
    if (!takes_any({.architectures = {arch}})) {
      std::set<std::string> present;
      for (const auto& entry : entries) {
        present.insert(entry.kernel.arch.value_or("an architecture that is not stated"));
      }
      throw bad_input(
          "no kernel was built for --arch " + arch,
          fmt::format("There are kernels for {}.", listed({present.begin(), present.end()})));
    }
  }
  for (const auto& pattern : selection.only) {
    if (!takes_any({.only = {pattern}})) {
      throw bad_input("no kernel matches --only " + pattern, suggest_names(pattern, entries));
    }
  }
  if (!takes_any(selection)) {
    throw bad_input("no kernel is left by --arch, --only and --exclude together",
                    "Widen one of them.");
  }
}

Entry entry_named_by(const Unread& unread) {
  return {{.symbol = unread.symbol.value_or(""), .name = unread.name.value_or("")}, unread.source};
}

void keep_selected(const Selection& selection, Inventory& inventory) {
  const Selection by_name{{}, selection.only, selection.excluded};
  std::erase_if(inventory.unread, [&](const Unread& unread) {
    return unread.name && !by_name.takes(entry_named_by(unread));
  });
  for (const auto& entry : inventory.entries) {
    if (!entry.kernel.arch && !selection.takes(entry) && by_name.takes(entry)) {
      inventory.unread.push_back(
          {entry.source,
           fmt::format("names no architecture for {:.200}. Leave --arch out, or give the binary.",
                       entry.title()),
           entry.kernel.symbol, entry.kernel.name});
    }
  }
  std::erase_if(inventory.entries, [&](const Entry& entry) { return !selection.takes(entry); });
  std::erase_if(inventory.functions, [&](const FunctionReport& function) {
    return function.arch && !selection.takes_architecture(function.arch);
  });
}

void drop_superseded(std::vector<Entry>& entries) {
  if (std::ranges::none_of(entries, [](const Entry& entry) { return entry.kernel.awaits_link; })) {
    return;
  }
  using Figures = std::vector<Bounds>;
  // Kernels are matched by symbol, which tells the static kernels of two units apart.
  const auto key_of = [](const Entry& entry) {
    return std::pair(entry.kernel.symbol, architecture_key(entry.kernel.arch));
  };
  std::map<std::pair<std::string, std::string>, std::vector<Figures>> linked;
  for (const auto& entry : entries) {
    if (!entry.kernel.awaits_link) {
      linked[key_of(entry)].push_back(compared_figures(entry.kernel));
    }
  }
  std::erase_if(entries, [&](const Entry& entry) {
    const auto namesakes = linked.find(key_of(entry));
    // A link only adds, so a linked kernel with a lower figure was built from other code.
    const auto may_be_its_link = [&](const Figures& after) {
      return std::ranges::equal(compared_figures(entry.kernel), after,
                                [](const Bounds& own, const Bounds& other) {
                                  return !other.least || own.least <= other.least;
                                });
    };
    return entry.kernel.awaits_link && namesakes != linked.end() &&
           std::ranges::any_of(namesakes->second, may_be_its_link);
  });
}

std::optional<Occupancy> occupancy_of(const Entry& entry, const Launch& launch) {
  const auto own = entry.row ? entry.row->block_size : std::nullopt;
  return theoretical_occupancy(entry.kernel.arch.value_or(""), entry.kernel.resources,
                               launch.block_size.value_or(own.value_or(Launch::usual_block_size)),
                               launch.dynamic_shared_bytes.value_or(0));
}

} // namespace callcost
