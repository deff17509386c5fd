#pragma once

// What `callcost host` found. Every time is that of one call.

#include "model/saved_result.hpp"
#include "model/status.hpp"
#include "model/timing.hpp"

#include <cstdint>

namespace callcost {

// What each row is timed against, in its own process and rounds: a direct call to a C++ function
// in another unit.
inline constexpr const char* plain_call_name = "plain call";
// A boundary has broken even once it costs less than this many plain calls.
inline constexpr double break_even_ratio = 1.1;

// One kind of call across the boundary, beside the plain call.
struct SweepPoint {
  std::uint64_t size = 0; // doubles summed; 0 for the empty call
  Timing timing;
  Timing plain;
  Ratio ratio;
};

// The evidence that the steady state was steady.
struct Settling {
  double warm_up_ns = 0; // the median over the processes, as is `compilations`
  // Empty where the runtime has no JIT.
  std::optional<std::int64_t> compilations;
  std::optional<std::int64_t> compilations_while_timed; // in all processes together
  // The empty call's last round over its first. Empty where there was only one.
  std::optional<double> drift;
};

struct HostBoundary {
  std::string name;
  std::string method; // who calls whom, and how the array gets there
  Status status = Status::measured;
  std::optional<std::string> reason;
  std::optional<std::string> runtime; // with its version
  std::optional<std::string> device;  // where the callee is a kernel

  std::optional<SweepPoint> empty_call;
  std::vector<SweepPoint> sweep; // by rising size
  std::optional<Settling> settling;

  std::optional<double> first_call_ns; // the median of the samples
  std::vector<double> first_call_samples_ns;
  // With the runtime's cache of compiled kernels filled by an earlier process, if it has one.
  std::optional<double> first_call_cached_ns;

  std::optional<double> fixed_ns; // the sum of one double
  std::optional<double> bytes_per_second;
  // The first sizes of the sweep from which every size is within `break_even_ratio`, or `faster`.
  std::optional<std::uint64_t> break_even_size;
  std::optional<std::uint64_t> faster_from_size;
};

struct HostMachine {
  std::string processor;
  int cores = 0; // that this run could use
};

struct HostResult : ResultHeader {
  HostMachine machine;
  int processes = 0; // for each row
  std::vector<HostBoundary> boundaries;
};

std::string to_text(const HostResult& result);
HostResult parse_host_result(const SavedResult& saved);

} // namespace callcost
