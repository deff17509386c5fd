#include "project/edits.hpp"

#include "model/names.hpp"
#include "project/targets.hpp"
#include "read/scan.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

std::string escaped(std::string_view text, std::string_view special, char escape = '\\') {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) {
      result += escape;
    }
    result += letter;
  }
  return result;
}

// The offset of the bracket that closes the first call of a text in Meson's language.
std::size_t end_of_first_call(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("'''")) {
      at = std::min(text.find("'''", at + 3), text.size()) + 2;
    } else if (text[at] == '\'') {
      for (++at; at < text.size() && text[at] != '\''; ++at) {
        at += text[at] == '\\' ? 1 : 0;
      }
    } else if (text[at] == '#') {
      at = std::min(text.find('\n', at), text.size());
    } else if (text[at] == '(') {
      ++depth;
    } else if (text[at] == ')' && --depth == 0) {
      return at;
    }
  }
  return std::string_view::npos;
}

} // namespace

Edit by_hand(const std::string& instruction, const Words& lines) {
  return {.instruction = instruction, .lines = lines};
}

Edit created(const Path& path, const Words& lines) {
  const std::string file = proximate(path);
  return {Edit::Action::create, fmt::format("Create {}:", file), file, {}, {}, lines};
}

Edit appended(const Path& path, const Words& lines) {
  const std::string file = proximate(path);
  return {Edit::Action::append, fmt::format("At the end of {}, add:", file), file, {}, {}, lines};
}

Edit replaced(const Path& path, std::int64_t first_line, std::int64_t last_line,
              const Words& lines) {
  const std::string file = proximate(path);
  const auto place = first_line == last_line ? fmt::format("line {}", first_line)
                                             : fmt::format("lines {} to {}", first_line, last_line);
  const auto instruction = fmt::format(
      fmt::runtime(lines.empty() ? "In {}, delete {}." : "In {}, replace {} with:"), file, place);
  return {Edit::Action::replace, instruction, file, first_line, last_line, lines};
}

Words lines_of(const Path& file) {
  Words lines;
  const auto text = read_file(file);
  std::string_view rest = text;
  scan::take(rest, "\xEF\xBB\xBF");
  while (!rest.empty()) {
    const auto line = scan::take_until(rest, '\n');
    lines.emplace_back(line.substr(0, line.find_last_not_of('\r') + 1));
  }
  return lines;
}

std::set<Path> build_files_of(const Target& target) {
  std::set<Path> files{target.build_file};
  for (const auto* unit : target.relocatable_units()) {
    auto folder = target.root;
    for (const auto& part : unit->source.parent_path().lexically_relative(target.root)) {
      folder /= part;
      if (const auto file = (folder / target.build_file.filename()).lexically_normal();
          part != ".." && is_regular_file(file)) {
        files.insert(file);
      }
    }
  }
  return files;
}

bool is_generated(const Target& target, const Path& file) {
  const auto& folder = target.build_folder;
  return !folder.empty() && lies_under(file, folder) && !lies_under(target.root / "", folder);
}

std::string from_root(const Target& target, const Path& file) {
  return file.lexically_relative(target.root);
}

std::string sources_of(const Target& target, const Units& units) {
  constexpr std::size_t most = 12;
  if (units.size() > most && units.size() == target.relocatable_units().size()) {
    return fmt::format("the {} sources that have -rdc", units.size());
  }
  Words names;
  for (const auto* unit : units) {
    names.push_back(from_root(target, unit->source));
  }
  return listed(names);
}

std::string compile_commands_of(const Target& target, const Units& units) {
  if (std::ranges::none_of(units, &BuildStep::has_own_command)) {
    return "the command that builds " + target.name;
  }
  return fmt::format("the {} {}",
                     units.size() == 1 ? "command that compiles" : "commands that compile",
                     sources_of(target, units));
}

std::string link_command_of(const Target& target, const BuildStep& device_link) {
  if (device_link.has_own_command) {
    return "the device link (nvcc -dlink) that makes " + device_link.output.filename().string();
  }
  if (std::ranges::none_of(target.relocatable_units(), &BuildStep::has_own_command)) {
    return "the command that builds " + target.name;
  }
  return fmt::format(
      "the nvcc command that links {}{}", target.is_linked() ? "" : "each program that uses ",
      target.name + (target.has_guessed_link ? ", or its -dlink step if it has one" : ""));
}

bool is_shared_with_others(const Target& target, const Units& units) {
  std::set<Path> files;
  for (const auto* unit : units) {
    files.insert({unit->source, unit->output});
  }
  const auto reads_one = [&](const BuildStep& step) {
    return files.contains(step.source) || std::ranges::any_of(step.flags, [&](const Flag& flag) {
             return flag.is_input && files.contains(flag.value);
           });
  };
  for (const auto& step : target.steps) {
    if (step.kind == StepKind::archive && reads_one(step)) {
      files.insert(step.output);
    }
  }
  return std::ranges::any_of(target.other_steps, reads_one);
}

std::string cmake_text(const std::string& text) { return escaped(text, "\\\"$;"); }

std::string cmake_options(const Words& words, const char* expression) {
  return joined(words, " ", [&](const std::string& word) {
    std::string text;
    for (const char letter : cmake_text(word)) {
      text += letter == ',' ? "$<COMMA>" : letter == '>' ? "$<ANGLE-R>" : std::string(1, letter);
    }
    return fmt::format("\"$<{}:{}>\"", expression, text);
  });
}

std::string cmake_compile_options(const std::string& owner, const Words& words) {
  return fmt::format("target_compile_options({} PRIVATE {})", owner,
                     cmake_options(words, "$<COMPILE_LANGUAGE:CUDA>"));
}

std::string cmake_path(const Target& target, const Path& file) {
  if (is_generated(target, file)) {
    return fmt::format("\"${{CMAKE_CURRENT_BINARY_DIR}}/{}\"",
                       cmake_text(file.lexically_relative(target.build_folder)));
  }
  return fmt::format("\"${{CMAKE_CURRENT_SOURCE_DIR}}/{}\"", cmake_text(from_root(target, file)));
}

std::set<std::string> cmake_owners(const Target& target, const Units& units) {
  std::set<std::string> owners;
  for (const auto* unit : units) {
    owners.insert(owner_of(*unit, target.name));
  }
  return owners;
}

Words cmake_source_property(const Target& target, const std::vector<Path>& sources,
                            const std::set<std::string>& owners, const std::string& setting) {
  Words lines{"set_property(SOURCE"};
  for (const auto& source : sources) {
    lines.push_back("  " + cmake_path(target, source));
  }
  lines.push_back(
      fmt::format("  TARGET_DIRECTORY {} {})", joined(owners, " ", std::identity()), setting));
  return lines;
}

// CMake puts its own -rdc last, where nothing overrides it, and only for whole targets. So it is
// turned off, and the sources that need it get it back. Moving the others to a new target would
// lose the architectures, the standard and every other property of the old one.
Words cmake_without_rdc(const Target& target, const Units& units) {
  const auto owners = cmake_owners(target, units);
  Units owned;
  std::vector<Path> keeping;
  std::vector<Path> overridden; // these have an -rdc of the project's own, before CMake's -x cu
  for (const auto* unit : target.relocatable_units()) {
    if (!owners.contains(owner_of(*unit, target.name))) {
      continue;
    }
    owned.push_back(unit);
    const auto& flags = unit->flags;
    if (std::ranges::count(units, unit) == 0) {
      keeping.push_back(unit->source);
    } else if (std::ranges::find(flags, "rdc", &Flag::name) <
               std::ranges::find(flags, "x", &Flag::name)) {
      overridden.push_back(unit->source);
    }
  }
  const bool is_partial = units.size() < target.relocatable_units().size();
  if ((!overridden.empty() && std::ranges::any_of(units, &BuildStep::has_fixed_rdc)) ||
      ((!keeping.empty() || !overridden.empty()) && is_shared_with_others(target, owned)) ||
      (!keeping.empty() && !target.is_linked()) ||
      scan::contains(units[0]->appended_flags, "rdc")) {
    return {};
  }
  Words lines{fmt::format("set_property(TARGET {} PROPERTY CUDA_SEPARABLE_COMPILATION OFF)",
                          joined(owners, " ", std::identity()))};
  for (const auto& step : target.steps) {
    if (step.kind == StepKind::device_link && is_partial) {
      lines.push_back(fmt::format("set_property(TARGET {} PROPERTY CUDA_RESOLVE_DEVICE_SYMBOLS ON)",
                                  owner_of(step, target.name)));
    }
  }
  for (const auto& [sources, flag] :
       {std::pair(keeping, "-rdc=true"), {overridden, "-rdc=false"}}) {
    if (!sources.empty()) {
      std::ranges::copy(
          cmake_source_property(target, sources, owners,
                                fmt::format("APPEND PROPERTY COMPILE_OPTIONS {}", flag)),
          std::back_inserter(lines));
    }
  }
  return lines;
}

std::string meson_list(const Words& words) {
  return joined(words, ", ", [](const auto& word) { return "'" + escaped(word, "\\'") + "'"; });
}

std::optional<Edit> after_meson_project(const Target& target, const Words& lines) {
  // project() is the first statement, so its bracket is the first one outside a comment.
  const auto text = read_file(target.build_file);
  const auto end = end_of_first_call(text);
  if (end == std::string::npos) {
    return std::nullopt;
  }
  const auto line = std::ranges::count(text.substr(0, end), '\n') + 1;
  auto all = lines;
  all.insert(all.begin(), lines_of(target.build_file).at(static_cast<std::size_t>(line - 1)));
  return replaced(target.build_file, line, all);
}

std::string appended_flags(const BuildStep& unit, const Words& flags) {
  return std::string(
      scan::trimmed(unit.appended_flags + " " + joined(flags, " ", std::identity())));
}

Edit exported_in_make(const Target& target, const std::string& value) {
  auto edit = appended(target.build_file,
                       {"export NVCC_APPEND_FLAGS = " + escaped(escaped(value, "#"), "$", '$')});
  edit.instruction =
      fmt::format("At the end of {}, add this, and then build from clean:", *edit.file);
  return edit;
}

} // namespace callcost
