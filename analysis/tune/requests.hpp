#pragma once

// Reads a build's machine code for the changes that might pay.

#include "project/trace.hpp"
#include "tune/trial.hpp"

namespace callcost {

// The requests for the instances of one template become one proposal.
struct ChangeRequest {
  Change::Kind kind = Change::Kind::noinline;
  std::string function;  // without its signature
  Path file;             // and a line of the function's body, or of the indirect call
  std::int64_t line = 0; // 0 where neither is known, and the file is the kernel's
  std::string value;

  auto operator<=>(const ChangeRequest&) const = default;
};

struct Promise {
  double weight = 0; // ranks it among those of its kind
  double share = 0;  // the most that it could touch: of the time, or for other goals of the code
  Path kernel_file;
};

using ChangeRequests = std::map<ChangeRequest, Promise>;

// `launched` is null unless the goal is time.
ChangeRequests requests_for(const Trial& trial, const AsBuilt& project,
                            const KernelTraces* launched);

} // namespace callcost
