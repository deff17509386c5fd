#pragma once

// Runs one runtime process in a fresh process. harness/hosts/timing_loop/timing_loop.cpp describes
// what they exchange.

#include "host/findings.hpp"
#include "model/detected_runtimes.hpp"
#include "system/files.hpp"

#include <stdexcept>

namespace callcost {

struct PlannedBatch {
  std::uint64_t size = 0;
  bool is_plain = false;
};

// With no sequence, the runtime process makes its first call and ends.
struct TimingPlan {
  std::vector<PlannedBatch> candidates;
  std::vector<std::size_t> sequence;
};

struct ProcessAnswer {
  ProcessReport run;
  std::string runtime;
  std::string device;
  std::vector<double> calls;    // in a batch, for each of the candidates
  std::vector<double> batch_ns; // for each of the sequence
};

// What costs a row, and nothing more.
struct LostRow : std::runtime_error {
  LostRow(Status how, const std::string& reason) : runtime_error(reason), status(how) {}

  Status status;
};

// The runtime process stands in `scratch`, which also takes its crash dumps and its cache of
// kernels. Throws LostRow.
ProcessAnswer run_runtime_process(const RuntimeProcess& runtime, const TimingPlan& plan,
                                  const Path& scratch, double timeout_seconds);

} // namespace callcost
