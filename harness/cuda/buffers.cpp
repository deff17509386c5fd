#include "cuda/buffers.hpp"

#include "verify/sizes.hpp"
#include "verify/workload_buffers.hpp"

namespace callcost {

Buffers::Buffers(const HostData& host) : host_(host) {
  for (const auto& argument : host.group().arguments) {
    const auto size = length_of(argument, host.group()) * argument.element.size;
    memory_.push_back(argument.role == "value" ? DeviceMemory() : DeviceMemory(size + guard_bytes));
  }
  upload_inputs();
}

void Buffers::upload_inputs() const {
  for (std::size_t position = 0; position < memory_.size(); ++position) {
    if (host_.group().arguments[position].role == "input") {
      const auto bytes = host_.bytes(position);
      // As NaN, so that reading past the end shows in the output.
      memory_[position].fill(0xFF);
      memory_[position].upload(bytes.data(), bytes.size());
    }
  }
}

} // namespace callcost
