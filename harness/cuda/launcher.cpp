#include "cuda/launcher.hpp"

#include "system/files.hpp"
#include "verify/sizes.hpp"

#include <fmt/core.h>

namespace callcost {

Launcher::Launcher(const Candidate& candidate, const Buffers& buffers)
    : candidate_(candidate), cubin_(read_file(candidate.cubin)),
      grid_(grid_of(candidate, buffers.host().group().elements)),
      dynamic_shared_bytes_(static_cast<unsigned>(buffers.host().group().dynamic_shared_bytes)) {
  const auto& declared = buffers.host().group().arguments;
  for (std::size_t position = 0; position < declared.size(); ++position) {
    const CUdeviceptr address = buffers.at(position).address();
    const auto bytes = declared[position].role == "value" ? buffers.host().bytes(position)
                                                          : std::as_bytes(std::span(&address, 1));
    arguments_.emplace_back(bytes.begin(), bytes.end());
  }
  for (const auto& [position, value] : candidate.values) {
    write_number(arguments_.at(position).data(), declared[position].element.fields.at(0), value);
  }
  if (grid_[0] > INT32_MAX) {
    throw bad_input(fmt::format("a grid of {} blocks is more than CUDA allows", grid_[0]),
                    "Use larger blocks, or set `grid`.");
  }
  reload();
  check_against_driver();
}

void Launcher::check_against_driver() const {
  int registers = 0;
  check(driver().cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function_),
        "ask about the kernel");
  if (candidate_.registers && registers != *candidate_.registers) {
    throw tool_failed(fmt::format("the driver gives it {} registers, where {} were expected",
                                  registers, *candidate_.registers),
                      "");
  }
  if (driver().parameter_info == nullptr) {
    return;
  }
  std::string taken;
  std::size_t offset = 0;
  std::size_t size = 0;
  for (std::size_t position = 0;
       driver().parameter_info(function_, position, &offset, &size) == CUDA_SUCCESS; ++position) {
    taken += fmt::format("{}{}", position == 0 ? "" : ", ", size);
  }
  std::string given;
  for (const auto& argument : arguments_) {
    given += fmt::format("{}{}", given.empty() ? "" : ", ", argument.size());
  }
  if (taken != given) {
    throw bad_input(
        fmt::format("the kernel takes parameters of ({}) bytes, and `arguments` has ({})", taken,
                    given),
        "List one argument for each parameter, in order and of its type.");
  }
}

void Launcher::reload() {
  loads_.push_back(load_module(cubin_));
  function_ = function_in(loads_.back(), candidate_.symbol);
  if (dynamic_shared_bytes_ > 0) {
    check(driver().cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      static_cast<int>(dynamic_shared_bytes_)),
          "give it that much shared memory");
  }
}

void Launcher::launch(CUstream stream) {
  std::vector<void*> pointers;
  pointers.reserve(arguments_.size());
  for (auto& argument : arguments_) {
    pointers.push_back(argument.data());
  }
  const auto narrow = [](std::uint64_t size) { return static_cast<unsigned>(size); };
  const auto& block = candidate_.block;
  check(driver().cuLaunchKernel(function_, narrow(grid_[0]), narrow(grid_[1]), narrow(grid_[2]),
                                narrow(block[0]), narrow(block[1]), narrow(block[2]),
                                dynamic_shared_bytes_, stream, pointers.data(), nullptr),
        "launch it at that block and grid size");
}

} // namespace callcost
