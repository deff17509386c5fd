#pragma once

// The texts in which build systems keep their commands. Nothing here runs one.

#include "model/project.hpp"

#include <string_view>

namespace callcost {

// By a shell's rules of quoting, with no expansion. An unquoted `&&` or `;` gives the word `&&`.
Words split_words(std::string_view text);

// The commands of a shell line, each with the folder that any `cd` before it leads to.
std::vector<BuildCommand> commands_of_line(std::string_view line, std::filesystem::path folder);

// The recipes of a build.make of CMake's, with the variables of its flags.make put in.
std::vector<std::string> make_recipes(std::string_view rules, std::string_view variables);

// A path as a Ninja file spells it.
std::string ninja_path(const std::string& path);

// The files that a compiler's depfile names.
std::vector<std::string> prerequisites(std::string_view depfile);

struct DatabaseEntry {
  std::vector<BuildCommand> commands;
  std::filesystem::path file;
};

// A compile_commands.json. Relative folders start from `home`.
std::vector<DatabaseEntry> parse_compile_database(std::string_view text, const std::string& origin,
                                                  const std::filesystem::path& home);

} // namespace callcost
