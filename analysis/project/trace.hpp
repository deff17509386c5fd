#pragma once

// What a run of a user's program launched. harness/inject/injection.cpp writes the trace, and
// defines its format.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace callcost {

// The launches of one kernel that had the same block size, shared memory and registers.
struct LaunchShape {
  double total_ns = 0;
  std::int64_t block_size = 0;
  std::int64_t dynamic_shared_bytes = 0;
  std::int64_t registers = 0;
};

// Sums over a kernel's launches. Two runs that agree in them have launched it alike.
struct LaunchTotals {
  std::int64_t launches = 0;
  std::uint64_t blocks = 0;
  std::uint64_t threads = 0;
  std::uint64_t dynamic_shared_bytes = 0;

  bool operator==(const LaunchTotals&) const = default;
};

// One process's launches of a kernel, in the order in which it made them.
struct LaunchList {
  std::uint64_t process_key = 0;
  std::uint64_t first_start_ns = 0;
  std::vector<double> durations_ns;
};

struct KernelTrace {
  LaunchTotals totals;
  double total_ns = 0;
  LaunchShape slowest; // the shape whose launches took most time
  std::int64_t largest_block = 0;
  std::set<std::string> symbols;
  // The members below are filled in only where launches were listed.
  std::vector<LaunchList> by_process; // by key, and then in the order of their first launch
  bool is_in_graph = false;
  std::set<std::string> ran_beside; // kernels of other streams, by stable_name
};

using KernelTraces = std::map<std::string, KernelTrace>; // by stable_name

struct Trace {
  KernelTraces kernels;
  std::set<std::int64_t> devices;
  std::optional<std::string> fault; // why its times cannot be used
};

// Adds one process's file.
void add_trace(const std::string& text, Trace& trace);

double total_ns(const KernelTraces& kernels);

} // namespace callcost
