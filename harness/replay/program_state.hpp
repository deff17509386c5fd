#pragma once

// What a program has done that bears on replay: its allocations, and anything that puts memory
// beyond replay's reach. It calls no driver, and its owner guards it with a lock.

#include "inject/observer.hpp"

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace callcost {

inline constexpr const char* managed_memory = "the program uses managed memory";

struct Allocation {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  AllocationKind kind = AllocationKind::plain;
  CUcontext context = nullptr;
  std::size_t number = 0;   // from 1, in the order in which the program made them
  bool is_of_graph = false; // made during a capture, so it has memory only while the graph runs
};

class ProgramState {
public:
  void called(std::string_view function, bool has_succeeded);
  void allocated(Allocation allocation);
  // `bytes` is 0 for one whole allocation.
  void freed(std::uint64_t address, std::uint64_t bytes);
  void context_destroyed(CUcontext context);
  void module_loaded(std::string_view cubin);

  // In the order of their addresses.
  [[nodiscard]] std::vector<Allocation> allocations() const;
  // Why no launch can be replayed just now.
  [[nodiscard]] std::optional<std::string> obstacle() const;

private:
  std::map<std::uint64_t, Allocation> allocations_;
  std::size_t made_ = 0;
  std::size_t captures_ = 0;
  std::optional<std::string> lasting_obstacle_;
};

} // namespace callcost
