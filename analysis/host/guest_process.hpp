#pragma once

// Runs one guest in a fresh process. harness/hosts/referee/referee.cpp describes what they
// exchange.

#include "host/findings.hpp"
#include "model/host_survey.hpp"
#include "system/files.hpp"

#include <stdexcept>

namespace callcost {

struct GuestSamples {
  std::uint64_t size = 0;
  bool is_plain = false;
};

// With no sequence, the guest makes its first call and ends.
struct GuestPlan {
  std::vector<GuestSamples> candidates;
  std::vector<std::size_t> sequence;
};

struct GuestAnswer {
  GuestRun run;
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

// The guest stands in `scratch`, which also takes its crash dumps and its cache of kernels.
// Throws LostRow.
GuestAnswer run_guest_process(const Guest& guest, const GuestPlan& plan, const Path& scratch,
                              double timeout_seconds);

} // namespace callcost
