#pragma once

// A translation unit as the compiler understood it, in forms that can be compared with those of
// another unit that holds the same code.

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace callcost {

// Each line's texts after preprocessing, with a space only between two words, by file and line
// number. A file that is included twice may give a line two texts.
using PreprocessedLines = std::map<std::pair<std::string, std::int64_t>, std::set<std::string>>;

// `file_for` gives the one name of a file, or nothing for a file to leave out. System headers are
// always left out, since what they hold depends on the order in which they are included.
PreprocessedLines preprocessed_lines(std::string_view text,
                                     const std::function<std::string(std::string_view)>& file_for);

// Whether some line has the name of that variable, and none declares it as a constant.
bool is_variable_in(const PreprocessedLines& lines, std::string_view name);

// A function or variable that PTX defines, without all that depends on the unit that holds it.
struct PtxDefinition {
  std::string text;
  std::set<std::string> uses;
  bool is_private_variable = false; // in memory that outlives a kernel, and one for each unit
};

// By stable_name, with a mark after it for the further forms of a constructor or destructor.
std::map<std::string, PtxDefinition> ptx_definitions(std::string_view ptx);

} // namespace callcost
