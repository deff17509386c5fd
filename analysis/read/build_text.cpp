#include "read/build_text.hpp"

#include "read/scan.hpp"

#include <map>
#include <utility>

namespace callcost {
namespace {

bool is_space(char letter) { return scan::contains(" \t\r\n", {&letter, 1}); }

void take_quoted(std::string_view& text, char quote, std::string& word) {
  while (!text.empty() && text[0] != quote) {
    const bool escapes = quote == '"' && text.size() > 1 && text[0] == '\\' &&
                         scan::contains("\"\\$`", text.substr(1, 1));
    if (escapes) {
      text.remove_prefix(1);
    }
    word += text[0];
    text.remove_prefix(1);
  }
  scan::take(text, {&quote, 1});
}

bool redirects(const std::string& word) {
  return word == "|" || word == "||" || word.starts_with('>') || word.starts_with("2>");
}

std::string expanded(std::string_view text, const std::map<std::string, std::string>& variables) {
  std::string result;
  while (!text.empty()) {
    if (scan::take(text, "$$")) {
      result += '$';
    } else if (scan::take(text, "$(")) {
      const auto found = variables.find(std::string(scan::take_until(text, ')')));
      result += found == variables.end() ? "" : found->second;
    } else {
      result += text[0];
      text.remove_prefix(1);
    }
  }
  return result;
}

} // namespace

Words split_words(std::string_view text) {
  Words words;
  std::string letters;
  bool is_in_word = false;
  const auto finish = [&] {
    if (std::exchange(is_in_word, false)) {
      words.push_back(std::exchange(letters, ""));
    }
  };
  while (!text.empty()) {
    const char letter = text[0];
    if (scan::take(text, "&&") || scan::take(text, ";")) {
      finish();
      words.emplace_back("&&");
      continue;
    }
    text.remove_prefix(1);
    if (is_space(letter)) {
      finish();
      continue;
    }
    is_in_word = true;
    if (letter == '"' || letter == '\'') {
      take_quoted(text, letter, letters);
    } else if (letter == '\\' && !text.empty()) {
      letters += text[0];
      text.remove_prefix(1);
    } else {
      letters += letter;
    }
  }
  finish();
  return words;
}

std::vector<BuildCommand> commands_of_line(std::string_view line, std::filesystem::path folder) {
  std::vector<BuildCommand> commands;
  const auto words = split_words(line);
  for (auto start = words.begin(); start != words.end();) {
    const auto end = std::find(start, words.end(), "&&");
    if (end - start == 2 && *start == "cd") {
      folder /= start[1];
    } else if (end != start) {
      commands.push_back({folder, {start, std::find_if(start, end, redirects)}});
    }
    start = end == words.end() ? end : end + 1;
  }
  return commands;
}

std::vector<std::string> make_recipes(std::string_view rules, std::string_view variables) {
  std::map<std::string, std::string> values;
  while (!variables.empty()) {
    auto line = scan::take_until(variables, '\n');
    const std::string name(scan::take_while(line, scan::is_word));
    if (scan::take(line, " =")) {
      values[name] = expanded(line, {});
    }
  }
  std::vector<std::string> recipes;
  while (!rules.empty()) {
    if (auto line = scan::take_until(rules, '\n');
        scan::take(line, "\t") && !line.starts_with('@')) {
      recipes.push_back(expanded(line, values));
    }
  }
  return recipes;
}

std::string ninja_path(const std::string& path) {
  std::string spelt;
  for (const char letter : path) {
    spelt += letter == '$' || letter == ' ' || letter == ':' ? "$" : "";
    spelt += letter;
  }
  return spelt;
}

std::vector<std::string> prerequisites(std::string_view depfile) {
  std::vector<std::string> files(1);
  depfile.remove_prefix(std::min(depfile.size(), depfile.find(": ")));
  scan::take(depfile, ":");
  while (!depfile.empty()) {
    if (depfile.starts_with("\\ ") || depfile.starts_with("\\#") || depfile.starts_with("$$")) {
      files.back() += depfile[1];
      depfile.remove_prefix(2);
    } else if (scan::take(depfile, "\\\n") || !scan::take_while(depfile, is_space).empty()) {
      files.emplace_back();
    } else {
      files.back() += depfile[0];
      depfile.remove_prefix(1);
    }
  }
  std::erase(files, "");
  return files;
}

} // namespace callcost
