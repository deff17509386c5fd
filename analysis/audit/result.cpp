#include "audit/result.hpp"

#include "read/symbol.hpp"

#include <span>
#include <utility>

namespace callcost {

std::string AuditedKernel::traced_name() const { return stable_name(kernel.symbol); }

void AuditedKernel::for_each_file(const std::function<void(std::string&)>& change) {
  kernel.for_each_file(change);
  for (auto& call : executed_calls ? std::span(*executed_calls) : std::span<ExecutedCall>()) {
    if (call.file) {
      change(*call.file);
    }
  }
}

const AuditedKernel* AuditedBuild::only_kernel(const std::string& traced_name) const {
  const AuditedKernel* only = nullptr;
  for (const auto& row : kernels) {
    // The two names differ only where the symbol is too long for the C++ runtime to demangle.
    const bool is_long = row.kernel.symbol.size() > longest_for_the_runtime;
    if (is_long ? row.traced_name() == traced_name : row.kernel.name == traced_name) {
      if (only != nullptr) {
        return nullptr;
      }
      only = &row;
    }
  }
  return only;
}

AuditedKernel* AuditedBuild::only_kernel(const std::string& traced_name) {
  return const_cast<AuditedKernel*>(std::as_const(*this).only_kernel(traced_name));
}

void AuditedBuild::take_total(const Conclusion& total, TimedBy method) {
  if (total.timing) {
    status = Status::measured;
    timing = total.timing;
    ratio = total.ratio;
    timed_by = method;
  }
}

} // namespace callcost
