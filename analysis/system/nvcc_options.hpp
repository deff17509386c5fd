#pragma once

// nvcc's options, in one form however they were spelt: short names, one flag for each item of a
// list, one -gencode for each image, and the contents of options files in their place.

#include "model/project.hpp"

#include <functional>
#include <string_view>

namespace callcost {

inline constexpr int max_options_file_depth = 16;

// Gives the text of an options file, by the name that the command has for it.
using ReadOptions = std::function<std::string(const std::string& name)>;

// A word that is no option gives a flag with no name. An option that nvcc's manual does not list
// stays as it is. Without `read_options`, so do options files.
std::vector<Flag> parse_nvcc_options(const Words& words, const ReadOptions& read_options = {});

// The words that nvcc finds in NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS.
Words words_of_variable(std::string_view value);

// The flag of that short name whose value is exactly `value`, commas and all.
Flag nvcc_flag(std::string_view name, std::string_view value);

// A flag from one word of nvcc's own spelling, as in "-arch=sm_90".
Flag flag_of(const std::string& word);

// The flags as a command takes them.
Words words_of(const std::vector<Flag>& flags);

// The two halves of a -gencode flag, as in "compute_80" and "sm_86".
struct Image {
  std::string arch;
  std::string code;
};

Image image_of(const Flag& gencode);
Flag gencode_flag(const Image& image);

// Throws if `depth` options files, one in another, are too many.
void check_options_depth(int depth, const std::string& name);

} // namespace callcost
