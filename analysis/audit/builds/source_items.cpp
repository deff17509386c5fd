#include "audit/builds/source_items.hpp"

#include "read/scan.hpp"

#include <span>

namespace callcost {
namespace {

using namespace scan;
using Token = std::string_view; // into the source
using Tokens = std::span<const Token>;

void pass(std::string_view& text, std::string_view end) {
  const auto found = text.find(end);
  text.remove_prefix(found == nowhere ? text.size() : found + end.size());
}

void pass_quoted(std::string_view& text, char quote) {
  while (!text.empty() && text[0] != quote && text[0] != '\n') {
    text.remove_prefix(text[0] == '\\' && text.size() > 1 ? 2 : 1);
  }
  take(text, {&quote, 1});
}

void pass_line(std::string_view& text, bool is_directive) {
  while (!text.empty() && text[0] != '\n' && !text.starts_with("\r\n")) {
    if (is_directive && take(text, "/*")) {
      pass(text, "*/");
    } else if (!take(text, "\\\n") && !take(text, "\\\r\n")) {
      text.remove_prefix(1);
    }
  }
}

// Skips to the directive that ends an `#if 0`. What stands in there need not be C++.
void pass_disabled(std::string_view& text) {
  int depth = 0;
  for (auto rest = text; !rest.empty(); text = rest) {
    auto line = trimmed(take_until(rest, '\n'));
    line = take(line, "#") ? trimmed(line) : "";
    if (depth == 0 && (line.starts_with("el") || line.starts_with("endif"))) {
      return;
    }
    if (line.starts_with("if")) {
      ++depth;
    } else if (line.starts_with("endif")) {
      --depth;
    }
  }
}

// A directive is one token; comments are none.
std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  take(text, "\xEF\xBB\xBF");
  while (!(text = trimmed(text, " \t\r\n\f")).empty()) {
    const auto* start = text.data();
    if (take(text, "//")) {
      pass_line(text, false);
      continue;
    }
    if (take(text, "/*")) {
      pass(text, "*/");
      continue;
    }
    if (take(text, "#")) {
      pass_line(text, true);
    } else if (take(text, "R\"")) {
      pass(text, ")" + std::string(take_until(text, '(')) + "\"");
    } else if (take(text, "\"") || take(text, "'")) {
      pass_quoted(text, *start);
    } else if (is_digit(*start)) {
      take_while(text, [](char letter) { return is_word(letter) || letter == '\''; });
    } else if (take_while(text, is_word).empty() && !take(text, "::")) {
      text.remove_prefix(1);
    }
    const auto token = tokens.emplace_back(start, text.data());
    if (token.starts_with("#if 0") && trimmed(token.substr(0, token.find('/'))) == "#if 0") {
      pass_disabled(text);
    }
  }
  return tokens;
}

bool is_name(Token token) { return is_word(token[0]) && !is_digit(token[0]); }

int nesting_of(Token token) { return contains("({[", token) ? 1 : contains(")}]", token) ? -1 : 0; }

// An attribute's brackets are not a function's parameters.
bool is_attribute(Token word) {
  return word == "__attribute__" || word == "__launch_bounds__" || word == "__align__" ||
         word == "alignas" || word == "decltype" || word == "__maxnreg__";
}

// The tokens of `namespace a {` or `extern "C" {` that start the list, or 0.
std::size_t scope_opening(Tokens tokens) {
  const bool is_namespace = tokens[0] == "namespace";
  if (!is_namespace && (tokens[0] != "extern" || tokens.size() < 3 || tokens[1][0] != '"')) {
    return 0;
  }
  std::size_t index = is_namespace ? 1 : 2;
  while (is_namespace && index < tokens.size() &&
         (is_name(tokens[index]) || tokens[index] == "::")) {
    ++index;
  }
  return index < tokens.size() && tokens[index] == "{" ? index + 1 : 0;
}

void read_directive(Token directive, SourceItem& item) {
  item.kind = SourceItem::Kind::directive;
  const auto words = tokens_of(directive.substr(1, directive.find('#', 1) - 1));
  item.mentions = {words.begin(), words.end()};
  if (!words.empty()) {
    item.head.emplace(words[0]);
  }
  if (words.size() > 1 && (words[0] == "define" || words[0] == "undef")) {
    item.declares.emplace(words[1]);
  }
}

// Gives the number of tokens in the declaration that starts the list.
std::size_t read_declaration(Tokens tokens, std::string_view source, SourceItem& item) {
  int depth = 0;
  bool has_parameters = false;
  bool has_value = false;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const auto token = tokens[index];
    const auto next = index + 1 < tokens.size() ? tokens[index + 1] : Token(";");
    const bool in_head = depth == 0 && !has_parameters && !has_value;
    const bool follows_closing_macro = index == 1 && tokens[0].ends_with("END");
    if (follows_closing_macro || (in_head && token[0] == '#') ||
        (token == "namespace" && depth == 0 && index > 0 && !item.head.contains("using"))) {
      return index; // what came before was a macro with no semicolon
    }
    if (is_name(token)) {
      item.mentions.emplace(token);
      if (in_head) {
        item.head.emplace(token);
      }
      const bool is_called = token == "operator" || (next == "(" && !is_attribute(token));
      if (in_head && is_called) {
        has_parameters = true;
        item.declares = {std::string(token)};
        item.qualifier = index > 1 && tokens[index - 1] == "::" ? tokens[index - 2] : "";
      } else if ((in_head && contains("=;[{,:", next)) || item.head.contains("enum")) {
        item.declares.emplace(token);
      }
    }
    has_value |= in_head && token == "=" && !item.head.contains("template");
    if (depth == 0 && token == "{" && has_parameters) {
      item.kind = SourceItem::Kind::function;
      item.body = static_cast<std::size_t>(token.data() - source.data());
    }
    depth += nesting_of(token);
    // In a constructor's list of initialisers, a brace is followed by a comma or by the body.
    const bool ends_body = token == "}" && has_parameters && next != "," && next != "{";
    if (depth < 0) {
      return std::max<std::size_t>(index, 1);
    }
    if (depth == 0 && (token == ";" || ends_body)) {
      return index + 1;
    }
  }
  return tokens.size();
}

} // namespace

std::vector<SourceItem> items_of(std::string_view source) {
  const auto all = tokens_of(source);
  const auto offset = [&](Token token) {
    return static_cast<std::size_t>(token.data() - source.data());
  };
  std::vector<SourceItem> items;
  std::vector<std::string> scopes;
  std::size_t outermost_begin = 0;
  for (Tokens rest = all; !rest.empty();) {
    if (scopes.empty()) {
      outermost_begin = offset(rest[0]);
    }
    std::size_t count = scope_opening(rest);
    if (count > 0) {
      std::string opening(rest[0]);
      for (const auto token : rest.subspan(1, count - 1)) {
        if (token != "::" && !opening.ends_with(':')) {
          opening += ' ';
        }
        opening += token;
      }
      scopes.push_back(opening);
    } else if (rest[0] == "}" && !scopes.empty()) {
      scopes.pop_back();
      count = 1;
    } else {
      SourceItem item{
          .begin = offset(rest[0]), .outermost_begin = outermost_begin, .scopes = scopes};
      if (rest[0][0] == '#') {
        read_directive(rest[0], item);
        count = 1;
      } else {
        count = read_declaration(rest, source, item);
      }
      item.end = offset(rest[count - 1]) + rest[count - 1].size();
      items.push_back(std::move(item));
    }
    rest = rest.subspan(count);
  }
  return items;
}

} // namespace callcost
