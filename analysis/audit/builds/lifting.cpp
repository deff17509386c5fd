#include "audit/builds/lifting.hpp"

#include "audit/builds/source_items.hpp"
#include "read/scan.hpp"

namespace callcost {
namespace {

using Kind = SourceItem::Kind;

// Where an item of the source goes. A `declared` one stays, and the header gets its prototype.
enum class Placement { stays, copied, declared, moved };

bool has_any(const std::set<std::string>& words, std::initializer_list<const char*> wanted) {
  return std::ranges::any_of(wanted, [&](const char* word) { return words.contains(word); });
}

bool is_private(const SourceItem& item) {
  return has_any(item.head, {"static", "inline", "__inline__", "__forceinline__", "constexpr"}) ||
         std::ranges::count(item.scopes, "namespace {") > 0;
}

// A function's name as its definition spells it: "::Grid::at" of "int Grid<2>::at",
// "::Vec::operator" of "Vec::operator+".
std::string written_name(std::string_view function) {
  std::string name;
  int depth = 0;
  while (!function.empty()) {
    const auto word = scan::take_while(function, scan::is_word);
    const auto piece = word.empty() ? function.substr(0, 1) : word;
    if (word.empty()) {
      function.remove_prefix(1);
    }
    if (piece == "<") {
      ++depth;
    } else if (piece == ">") {
      --depth;
    } else if (depth == 0) {
      name += piece;
    }
    if (depth == 0 && word == "operator") {
      break;
    }
  }
  return "::" + name.substr(name.rfind(' ') + 1);
}

bool defines(const SourceItem& item, std::string_view name) {
  const bool is_qualified = !item.qualifier.empty() && item.qualifier != ">";
  return item.kind == Kind::function && name.ends_with((is_qualified ? "::" + item.qualifier : "") +
                                                       "::" + *item.declares.begin());
}

// What becomes of an item that the moved code names.
Placement placement_of_helper(const SourceItem& item, std::string_view source,
                              std::string& refusal) {
  if (item.kind == Kind::function) {
    if (is_private(item) || item.head.contains("template")) {
      return Placement::moved;
    }
    return item.qualifier.empty() ? Placement::declared : Placement::stays;
  }
  const auto text = source.substr(item.begin, item.end - item.begin);
  const bool is_prototype = text.find('(') < text.find_first_of("={") && text.ends_with(");");
  const auto declarator = text.substr(0, text.find('='));
  const bool is_constant =
      item.head.contains("const") &&
      (!scan::contains(declarator, "*") || declarator.rfind("const") > declarator.rfind('*'));
  if (is_prototype || is_constant ||
      has_any(item.head, {"typedef", "using", "enum", "constexpr", "extern"}) ||
      (has_any(item.head, {"struct", "class", "union"}) && text.ends_with("};"))) {
    const bool instantiates = item.head.contains("template") && !text.starts_with("template <") &&
                              !text.starts_with("template<");
    return instantiates ? Placement::stays : Placement::moved;
  }
  if (is_private(item)) {
    refusal = "it uses " + *item.declares.begin() +
              ", a variable private to its source, of which each caller would get a copy";
  }
  return Placement::stays;
}

std::size_t line_at(std::string_view source, std::size_t offset) {
  return 1 + static_cast<std::size_t>(std::ranges::count(source.substr(0, offset), '\n'));
}

void add_lines(std::string_view text, std::size_t number, std::vector<SourceLine>& lines) {
  while (!text.empty()) {
    const auto line = scan::take_until(text, '\n');
    lines.push_back({number++, std::string(line.substr(0, line.find_last_not_of('\r') + 1))});
  }
}

std::string as_inline(const SourceItem& item, std::string text) {
  if (item.kind != Kind::function || is_private(item) || item.head.contains("template")) {
    return text;
  }
  // Host code that does not include the header still has to find the function.
  const bool is_device_only = item.head.contains("__device__") && !item.head.contains("__host__");
  const std::string_view linkage = "extern \"C\" ";
  return text.insert(text.starts_with(linkage) ? linkage.size() : 0,
                     is_device_only ? "inline " : "inline __attribute__((used)) ");
}

std::vector<SourceLine> header_of(std::string_view source, const std::vector<SourceItem>& items,
                                  const std::vector<Placement>& placements) {
  std::vector<SourceLine> lines{{0, "#pragma once"}};
  std::vector<std::string> scopes;
  const auto enter = [&](const std::vector<std::string>& wanted) {
    while (scopes.size() > wanted.size() ||
           !std::equal(scopes.begin(), scopes.end(), wanted.begin())) {
      lines.push_back({0, "}"});
      scopes.pop_back();
    }
    while (scopes.size() < wanted.size()) {
      lines.push_back({0, scopes.emplace_back(wanted[scopes.size()])});
    }
  };
  int open_conditions = 0;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const auto& item = items[index];
    if (placements[index] == Placement::stays) {
      continue;
    }
    enter(item.scopes);
    const bool declared = placements[index] == Placement::declared;
    const std::string text(scan::trimmed(
        source.substr(item.begin, (declared ? item.body : item.end) - item.begin), " \t\r\n"));
    add_lines(declared ? text + ";" : as_inline(item, text), line_at(source, item.begin), lines);
    if (item.kind == Kind::directive) {
      open_conditions += has_any(item.head, {"if", "ifdef", "ifndef"}) ? 1 : 0;
      open_conditions -= item.head.contains("endif") ? 1 : 0;
    }
  }
  enter({});
  lines.insert(lines.end(), static_cast<std::size_t>(std::max(open_conditions, 0)), {0, "#endif"});
  return lines;
}

std::vector<SourceLine> remainder_of(std::string_view source, const std::vector<SourceItem>& items,
                                     const std::vector<Placement>& placements,
                                     const std::string& include) {
  std::string left;
  std::size_t include_line = 0;
  std::size_t done = 0;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (const auto& item = items[index]; placements[index] == Placement::moved) {
      if (include_line == 0) {
        include_line = line_at(source, item.outermost_begin);
      }
      left += source.substr(done, item.begin - done);
      left.append(line_at(source, item.end) - line_at(source, item.begin), '\n');
      done = item.end;
    }
  }
  left += source.substr(done);
  if (!source.ends_with('\n')) {
    left += '\n';
  }
  std::vector<SourceLine> lines;
  add_lines(left, 1, lines);
  lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(include_line) - 1, {0, include});
  return lines;
}

} // namespace

Lifted lift_function(std::string_view source, const std::string& function,
                     const std::string& header_name) {
  scan::take(source, "\xEF\xBB\xBF");
  const auto items = items_of(source);
  const auto name = written_name(function);
  std::vector<Placement> placements(items.size(), Placement::stays);
  std::vector<std::size_t> pending;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (defines(items[index], name)) {
      placements[index] = Placement::moved;
      pending.push_back(index);
    }
  }
  if (pending.empty()) {
    return {"its definition is not written out in its source; a macro or a header may hold it"};
  }
  std::string refusal;
  std::size_t last = 0;
  while (!pending.empty()) {
    const auto& user = items[pending.back()];
    last = std::max(last, pending.back());
    pending.pop_back();
    for (std::size_t index = 0; index < items.size(); ++index) {
      const auto& item = items[index];
      const auto is_named = [&](const std::string& word) { return user.mentions.contains(word); };
      if (placements[index] == Placement::stays && item.kind != Kind::directive &&
          std::ranges::any_of(item.declares, is_named)) {
        placements[index] = placement_of_helper(item, source, refusal);
        if (placements[index] == Placement::moved) {
          pending.push_back(index);
        }
      }
    }
  }
  if (!refusal.empty()) {
    return {refusal};
  }
  for (std::size_t index = 0; index < items.size(); ++index) {
    const auto& item = items[index];
    if (index > last) {
      placements[index] =
          Placement::stays; // it follows all its users, so something else declares it
    } else if (item.kind == Kind::directive ||
               (item.head.contains("using") && item.head.contains("namespace"))) {
      placements[index] = Placement::copied;
    }
  }
  return {"", header_of(source, items, placements),
          remainder_of(source, items, placements, "#include \"" + header_name + "\"")};
}

} // namespace callcost
