#pragma once

#include "model/products.hpp"
#include "system/toolkit.hpp"

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace callcost {

// Everything needed to build one variant, as the generator wrote it.
struct Recipe {
  Path folder;
  VariantTarget target = VariantTarget::cuda;
  Link link = Link::none;
  Path nvcc;
  std::string arch;
  std::vector<std::string> flags;
  std::vector<std::string> include;
  std::map<std::string, std::string> environment;
  std::vector<std::pair<std::string, std::string>> units; // each one's name and text
};

// One command, run in the variant's folder. What it prints is kept in `report`.
struct Step {
  std::vector<std::string> arguments;
  std::string report;
  bool is_build_time = true;
};

std::string source_name(const Recipe& recipe, const std::string& unit);
std::string product_name(const Recipe& recipe);

// `jit_linker` is a program that takes --jit-link.
std::vector<Step> steps_of(const Recipe& recipe, const Toolkit& toolkit, const Path& jit_linker);

} // namespace callcost
