#pragma once

#include "model/inventory.hpp"

#include <string_view>

namespace callcost {

// Where the last piece of a demangled name starts: a bracketed part, an operator or one character.
std::size_t last_piece(std::string_view name);

// Parts of a demangled name such as "void fx::blend<float, 4>(float const*)".
std::string_view without_return_type(std::string_view name); // fx::blend<float, 4>(float const*)
std::string_view without_signature(std::string_view name);   // fx::blend<float, 4>
std::string_view bare_name(std::string_view name);           // fx::blend

// A pattern may match the name with or without its signature, the symbol, or a variant's name. Any
// return type counts as void.
bool name_matches(const std::string& pattern, const Entry& entry);

// sm_100f is a way to compile for sm_100, and a binary does not record it.
std::string architecture_key(const std::optional<std::string>& arch);

// "Did you mean a, b or c?"
std::string suggest_names(const std::string& pattern, const std::vector<Entry>& entries);

struct Selection {
  std::vector<std::string> architectures;
  std::vector<std::string> only;
  std::vector<std::string> excluded;

  [[nodiscard]] bool takes_architecture(const std::optional<std::string>& arch) const;
  [[nodiscard]] bool takes(const Entry& entry) const;
};

// Throws, with the nearest names, if an --arch or an --only matches none of the entries.
void check_selection(const Selection& selection, const std::vector<Entry>& entries);

// A stand-in for an unread kernel, for patterns to match.
Entry entry_named_by(const Unread& unread);

// Keeps what is selected. A kernel with no stated architecture may be of the selected one, so it
// then counts as unread.
void keep_selected(const Selection& selection, Inventory& inventory);

// Within one input, drops each relocatable kernel whose linked form is there as well.
void drop_superseded(std::vector<Entry>& entries);

std::optional<Occupancy> occupancy_of(const Entry& entry, const Launch& launch);

} // namespace callcost
