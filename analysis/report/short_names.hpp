#pragma once

// Template names run to pages, so reports shorten them. CSV and JSON have them whole.

#include "model/inventory.hpp"

#include <map>
#include <set>
#include <span>
#include <string_view>

namespace callcost {

// The names of one report. Each loses its return type, and a long one keeps its start and its end.
// Two that would then read the same also keep the parts in which they differ.
class ShortNames {
public:
  static constexpr std::size_t usual_width = 110;
  static constexpr std::size_t whole = std::string::npos;

  explicit ShortNames(const std::set<std::string>& names = {}, std::size_t width = usual_width);

  [[nodiscard]] std::string operator()(const std::string& name) const;
  // The name without its parameters, for narrow columns, unless it has a namesake.
  [[nodiscard]] std::string function(const std::string& name) const;
  // Whether another name would read the same if both lost their parameters.
  [[nodiscard]] bool has_namesake(const std::string& name) const;

private:
  std::size_t width_;
  std::map<std::string, std::string> told_apart_;
  std::multiset<std::string> without_parameters_;
};

// Shortens a name that is shown with no others.
std::string short_name(std::string_view name);

// Adds the kernel's name, and the names of the functions that it reaches.
void add_names(std::set<std::string>& names, const Kernel& kernel);
std::set<std::string> names_in(std::span<const Entry> entries);

} // namespace callcost
