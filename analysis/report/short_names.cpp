#include "report/short_names.hpp"

#include "metrics/selection.hpp"

#include <algorithm>

namespace callcost {
namespace {

// A name, and the spans of it that are shown.
struct Shortening {
  const std::string* name;
  std::string text; // with the return type last, since it is the last resort
  std::size_t own_size;
  std::vector<std::pair<std::size_t, std::size_t>> spans;
};

bool is_within_word(std::string_view text, std::size_t at) {
  const auto is_letter = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
  };
  return at > 0 && at < text.size() && is_letter(static_cast<unsigned char>(text[at - 1])) &&
         is_letter(static_cast<unsigned char>(text[at]));
}

std::size_t at_character(std::string_view text, std::size_t at) {
  while (at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U) {
    ++at;
  }
  return std::min(at, text.size());
}

Shortening shortening_of(const std::string& name, std::size_t width) {
  constexpr std::size_t longest_with_signature = 64;
  const auto own = without_return_type(name);
  const auto returned = name.substr(0, name.size() - own.size());
  Shortening result{&name, std::string(own), without_signature(name).size()};
  if (!returned.empty()) {
    result.text += " -> " + returned.substr(0, returned.size() - 1);
  }
  const auto size = result.own_size;
  if (width == ShortNames::whole || own.size() <= std::min(width, longest_with_signature)) {
    result.own_size = own.size();
    result.spans = {{0, own.size()}};
  } else if (size <= width) {
    result.spans = {{0, size}};
  } else {
    const auto head = width * 7 / 11;
    const auto tail = width - head;
    // Namespaces may fill the head, and the kernel's own name comes after them.
    const auto bare = bare_name(name);
    const auto scope = bare.rfind("::");
    const auto start = scope == std::string_view::npos ? 0 : scope + 2;
    const auto kept = bare.size() > head ? std::min(bare.size() - start, head) : 0;
    result.spans = {{0, head - kept}, {start, start + kept}, {size - tail, size}};
  }
  return result;
}

std::string spelt(Shortening shortening) {
  const std::string_view text = shortening.text;
  std::ranges::sort(shortening.spans);
  std::string result;
  std::size_t done = 0;
  for (auto [start, end] : shortening.spans) {
    start = std::max(done, at_character(text, start));
    end = at_character(text, end);
    if (start < end) {
      // An ellipsis that stands for a letter or two saves nothing.
      result += start > done + 3 ? "…" : text.substr(done, start - done);
      result += text.substr(start, end - start);
      done = end;
    }
  }
  const bool is_cut =
      done != shortening.own_size && done != text.size() && !text.substr(done).starts_with(" -> ");
  return is_cut ? result + "…" : result;
}

std::string bare_text(const std::string& name, std::size_t width) {
  return spelt(shortening_of(std::string(without_signature(name)), width));
}

// Shows the first place at which the names differ. Names that agree there go on to the next place.
void tell_apart(const std::vector<Shortening*>& alike, std::size_t width) {
  const std::size_t reach = std::clamp<std::size_t>(width / 8, 6, 16);
  std::vector<std::vector<Shortening*>> waiting{alike};
  while (!waiting.empty()) {
    const auto group = std::move(waiting.back());
    waiting.pop_back();
    const auto& first = group[0]->text;
    auto same = first.size();
    for (const auto* other : group) {
      const auto differs = std::ranges::mismatch(first, other->text).in1;
      same = std::min(same, static_cast<std::size_t>(differs - first.begin()));
    }
    auto start = same - std::min(same, reach);
    while (is_within_word(first, start) && same - start < 2 * reach) {
      --start;
    }
    std::map<std::string_view, std::vector<Shortening*>> by_part;
    for (auto* each : group) {
      auto end = std::min(same + reach, each->text.size());
      while (is_within_word(each->text, end) && end - same < 2 * reach) {
        ++end;
      }
      each->spans.emplace_back(start, end);
      by_part[std::string_view(each->text).substr(start, end - start)].push_back(each);
    }
    for (auto& [part, members] : by_part) {
      if (members.size() > 1 && members.size() < group.size()) {
        waiting.push_back(std::move(members));
      }
    }
  }
}

} // namespace

ShortNames::ShortNames(const std::set<std::string>& names, std::size_t width) : width_(width) {
  std::map<std::string, std::vector<Shortening>> by_text;
  for (const auto& name : names) {
    auto shortening = shortening_of(name, width);
    by_text[spelt(shortening)].push_back(std::move(shortening));
    without_parameters_.insert(bare_text(name, width_));
  }
  std::map<std::string, std::size_t> uses;
  for (auto& [text, group] : by_text) {
    if (group.size() == 1) {
      ++uses[text];
      continue;
    }
    std::vector<Shortening*> alike;
    std::ranges::transform(group, std::back_inserter(alike), [](auto& each) { return &each; });
    tell_apart(alike, width);
    for (const auto& each : group) {
      ++uses[told_apart_[*each.name] = spelt(each)];
    }
  }
  // Different parts, from different places, can still add up to one text.
  for (auto& [name, text] : told_apart_) {
    text = uses.at(text) > 1 ? name : text;
  }
}

std::string ShortNames::operator()(const std::string& name) const {
  const auto found = told_apart_.find(name);
  return found != told_apart_.end() ? found->second : spelt(shortening_of(name, width_));
}

std::string ShortNames::function(const std::string& name) const {
  return has_namesake(name) ? (*this)(name) : bare_text(name, width_);
}

bool ShortNames::has_namesake(const std::string& name) const {
  return without_parameters_.count(bare_text(name, width_)) > 1;
}

std::string short_name(std::string_view name) {
  return spelt(shortening_of(std::string(name), ShortNames::usual_width));
}

void add_names(std::set<std::string>& names, const Kernel& kernel) {
  names.insert(kernel.name);
  if (!kernel.code) {
    return;
  }
  for (const auto& call : kernel.code->calls) {
    names.insert({call.caller, call.callee.value_or("")});
    names.insert(call.targets.begin(), call.targets.end());
  }
  if (kernel.inlining) {
    for (const auto& function : kernel.inlining->functions) {
      names.insert(function.peak.function);
    }
  }
}

std::set<std::string> names_in(std::span<const Entry> entries) {
  std::set<std::string> names;
  for (const auto& entry : entries) {
    add_names(names, entry.kernel);
    names.insert(entry.title());
  }
  return names;
}

} // namespace callcost
