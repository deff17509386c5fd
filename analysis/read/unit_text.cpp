#include "read/unit_text.hpp"

#include "read/scan.hpp"
#include "read/symbol.hpp"

#include <fmt/core.h>

#include <utility>

namespace callcost {
namespace {

// __FILE__ follows the spelling of an #include, which is no part of the meaning.
std::string normalised(std::string text, const std::string& quoted_file) {
  for (auto at = text.find(quoted_file); at != std::string::npos; at = text.find(quoted_file, at)) {
    text.replace(at, quoted_file.size(), "__FILE__");
  }
  std::string packed;
  bool follows_space = false;
  for (const char letter : text) {
    if (letter != ' ' && letter != '\t') {
      packed +=
          follows_space && !packed.empty() && scan::is_word(packed.back()) && scan::is_word(letter)
              ? " "
              : "";
      packed += letter;
    }
    follows_space = letter == ' ' || letter == '\t';
  }
  return packed;
}

std::size_t find_word(std::string_view text, std::string_view word) {
  for (auto at = text.find(word); at != scan::nowhere; at = text.find(word, at + 1)) {
    const auto end = at + word.size();
    if ((at == 0 || !scan::is_word(text[at - 1])) &&
        (end == text.size() || !scan::is_word(text[end]))) {
      return at;
    }
  }
  return scan::nowhere;
}

bool is_ptx_word(char letter) { return scan::is_word(letter) || letter == '$'; }

// The names that the compiler numbers through a whole unit.
bool is_numbered(std::string_view word) {
  return word.starts_with('$') || word.starts_with("__local_depot") ||
         word.starts_with("__unnamed") || word.starts_with("__const") ||
         word.starts_with("prototype_") || scan::contains(word, "_param_");
}

class PtxReader {
public:
  std::map<std::string, PtxDefinition> read(std::string_view ptx) {
    while (!ptx.empty()) {
      auto line = scan::take_until(ptx, '\n');
      line = scan::trimmed(line.substr(0, line.find("//")));
      if (!line.empty() && !line.starts_with(".loc\t") && !line.starts_with(".loc ") &&
          !line.starts_with("$L__tmp") && !line.starts_with("$L__func_") &&
          !line.starts_with("$L__info_")) {
        add_line(line);
      }
    }
    return std::move(definitions_);
  }

private:
  void add_line(std::string_view line) {
    if (!is_open_) {
      const bool is_private = line.starts_with(".global") || line.starts_with(".const");
      for (const char* linkage : {".visible ", ".weak ", ".common "}) {
        scan::take(line, linkage);
      }
      is_function_ = line.starts_with(".func") || line.starts_with(".entry");
      if (!is_function_ && !line.starts_with(".global") && !line.starts_with(".const") &&
          !line.starts_with(".shared")) {
        return;
      }
      is_open_ = true;
      open_.is_private_variable = is_private;
      name_ = name_in(line);
    }
    add_words(line);
    depth_ += std::ranges::count(line, '{') - std::ranges::count(line, '}');
    if (depth_ == 0 && (line.ends_with(';') || line.ends_with('}'))) {
      // A function's head that ends in a semicolon only declares it.
      if (!is_numbered(name_) && (!is_function_ || line.ends_with('}'))) {
        definitions_[stable(name_)] = std::move(open_);
      }
      open_ = {};
      numbers_.clear();
      is_open_ = false;
    }
  }

  // The first word that is no directive, number or part of the result in brackets.
  static std::string name_in(std::string_view head) {
    while (!head.empty()) {
      if (head[0] == '(') {
        scan::take_until(head, ')');
        continue;
      }
      const bool is_directive = scan::take(head, ".");
      const auto word = scan::take_while(head, is_ptx_word);
      if (!word.empty() && !is_directive && !scan::is_digit(word[0])) {
        return std::string(word);
      }
      head.remove_prefix(word.empty() && !head.empty() ? 1 : 0);
    }
    return "";
  }

  const std::string& stable(const std::string& symbol) {
    const auto [known, is_new] = stable_names_.try_emplace(symbol);
    if (is_new) {
      known->second =
          stable_name(symbol) + (scan::contains_any(symbol, {"C2E", "C2I", "D2E"}) ? " [base]"
                                 : scan::contains_any(symbol, {"D0E"})             ? " [deleting]"
                                                                                   : "");
    }
    return known->second;
  }

  void add_words(std::string_view line) {
    for (std::string word; !line.empty();) {
      const auto signs = scan::take_while(line, std::not_fn(is_ptx_word));
      open_.text += signs;
      // The compiler gives out a function's stack slots in an order that differs from unit to unit.
      const bool follows_stack_pointer = word == "SP" || word == "SPL";
      word = scan::take_while(line, is_ptx_word);
      if (is_numbered(word) ||
          (follows_stack_pointer && !word.empty() && scan::is_digit(word[0]))) {
        open_.text +=
            "$" + std::to_string(numbers_.try_emplace(word, numbers_.size()).first->second);
      } else if (word.empty() || signs.ends_with('%') || signs.ends_with('.') ||
                 scan::is_digit(word[0])) {
        open_.text += word;
      } else {
        open_.text += *open_.uses.insert(stable(word)).first;
      }
    }
    open_.text += '\n';
  }

  std::map<std::string, PtxDefinition> definitions_;
  std::map<std::string, std::string> stable_names_;
  bool is_open_ = false; // whether a definition is being read; the rest is about that one
  bool is_function_ = false;
  std::int64_t depth_ = 0;
  std::string name_;
  PtxDefinition open_;
  std::map<std::string, std::size_t> numbers_;
};

} // namespace

PreprocessedLines preprocessed_lines(std::string_view text,
                                     const std::function<std::string(std::string_view)>& file_for) {
  PreprocessedLines lines;
  std::map<std::string, std::string, std::less<>> files; // by their quoted names
  std::string quoted_file;
  PreprocessedLines::key_type place;
  // A macro of a system header cuts a line into pieces, each after a marker of its own.
  auto gathered_place = place;
  std::string gathered;
  const auto finish_line = [&] {
    if (!gathered.empty()) {
      lines[gathered_place].insert(std::exchange(gathered, ""));
    }
  };
  while (!text.empty()) {
    const auto line = scan::take_until(text, '\n');
    auto marker = line;
    if (const auto number = scan::take(marker, "# ") ? scan::take_number(marker) : std::nullopt) {
      quoted_file = scan::trimmed(marker.substr(0, marker.rfind('"') + 1));
      const auto flags = marker.substr(marker.rfind('"') + 1);
      const auto [file, is_new] = files.try_emplace(quoted_file);
      if (is_new && !scan::contains(flags, "3")) {
        file->second = file_for(scan::trimmed(quoted_file, "\""));
      }
      if (flags.starts_with(" 1")) {
        finish_line();
      }
      place = {file->second, *number};
      continue;
    }
    if (!place.first.empty() && !scan::trimmed(line).empty()) {
      if (place != gathered_place) {
        finish_line();
        gathered_place = place;
      }
      gathered = normalised(fmt::format("{} {}", gathered, line), quoted_file);
    }
    ++place.second;
  }
  finish_line();
  return lines;
}

bool is_variable_in(const PreprocessedLines& lines, std::string_view name) {
  bool is_named = false;
  for (const auto& [place, texts] : lines) {
    for (const std::string_view text : texts) {
      const auto at = find_word(text, name);
      if (at == scan::nowhere) {
        continue;
      }
      is_named = true;
      // In `const float* p` and in `const float y = x`, the const is not the named variable's.
      const auto head = text.substr(0, at).substr(text.substr(0, at).find_last_of(";{}=") + 1);
      if (std::ranges::count(head, '(') > std::ranges::count(head, ')')) {
        continue; // a parameter or an argument
      }
      if (find_word(head, "constexpr") != scan::nowhere ||
          find_word(head.substr(head.rfind('*') + 1), "const") != scan::nowhere) {
        return false;
      }
    }
  }
  return is_named;
}

std::map<std::string, PtxDefinition> ptx_definitions(std::string_view ptx) {
  return PtxReader().read(ptx);
}

} // namespace callcost
