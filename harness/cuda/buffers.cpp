#include "cuda/buffers.hpp"

#include "verify/sizes.hpp"
#include "verify/workload_buffers.hpp"

#include <algorithm>

namespace callcost {

Buffers::Buffers(const HostData& host) : host_(host) {
  for (const auto& argument : host.group().arguments) {
    const auto position = memory_.size();
    const auto size = length_of(argument, host.group()) * argument.element.size + guard_bytes;
    memory_.push_back(argument.role == Role::value ? DeviceMemory() : DeviceMemory(size));
    if (argument.is_restored()) {
      initialise(position, originals_.try_emplace(position, size).first->second);
    }
  }
  upload_inputs();
}

void Buffers::initialise(std::size_t position, const DeviceMemory& memory) const {
  // The guard is NaN, so that reading past the end shows in the output.
  memory.fill(0xFF);
  if (const auto bytes = host_.bytes(position); !bytes.empty()) {
    memory.upload(bytes.data(), bytes.size());
  } else {
    check(driver().cuMemsetD8(memory.address(), 0, memory.size() - guard_bytes), "fill GPU memory");
  }
}

std::vector<std::uint64_t> Buffers::addresses() const {
  std::vector<std::uint64_t> all;
  std::ranges::transform(memory_, std::back_inserter(all), &DeviceMemory::address);
  return all;
}

DeviceCopy Buffers::restoring(std::size_t position) const {
  return {memory_[position].address(), originals_.at(position).address(), memory_[position].size()};
}

void Buffers::upload_inputs() const {
  for (std::size_t position = 0; position < memory_.size(); ++position) {
    if (host_.group().arguments[position].role == Role::input) {
      initialise(position, memory_[position]);
    }
  }
}

} // namespace callcost
