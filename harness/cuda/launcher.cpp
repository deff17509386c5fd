#include "cuda/launcher.hpp"

#include "system/files.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

void check_parameters(CUfunction function, const KernelLaunch& launch) {
  if (driver().parameter_info == nullptr) {
    return;
  }
  std::string taken;
  for (const auto& parameter : parameters_of(function)) {
    taken += fmt::format("{}{}", taken.empty() ? "" : ", ", parameter.size);
  }
  std::string given;
  for (const auto& parameter : launch.parameters) {
    given += fmt::format("{}{}", given.empty() ? "" : ", ", parameter.size());
  }
  if (taken != given) {
    throw bad_input(
        fmt::format("the kernel takes parameters of ({}) bytes, and `arguments` has ({})", taken,
                    given),
        "List one argument for each parameter, in order and of its type.");
  }
}

} // namespace

Launcher::Launcher(Gpu& gpu, const Candidate& candidate, const Buffers& buffers)
    : gpu_(gpu), buffers_(buffers), candidate_(candidate), cubin_(read_file(candidate.cubin)),
      plan_(plan_launches(candidate, buffers.host(), buffers.addresses())),
      dynamic_shared_bytes_(static_cast<unsigned>(buffers.host().group().dynamic_shared_bytes)) {
  Launcher::reload();
  check_registers();
  check_parameters(function_, plan_.kernel);
}

void Launcher::check_registers() const {
  int registers = 0;
  check(driver().cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function_),
        "ask about the kernel");
  if (candidate_.registers && registers != *candidate_.registers) {
    throw tool_failed(fmt::format("the driver gives it {} registers, where {} were expected",
                                  registers, *candidate_.registers),
                      "");
  }
}

std::vector<DeviceCopy> Launcher::set_symbols() {
  std::vector<DeviceCopy> changeable;
  for (std::size_t index = 0; index < plan_.symbols.size(); ++index) {
    const auto& copy = candidate_.symbol_copies[index];
    const auto& bytes = plan_.symbols[index];
    const auto [address, size] = global_in(loads_.back(), copy.mangled);
    check(driver().cuMemcpyHtoD(address, bytes.data(), bytes.size()), "set a symbol");
    if (!copy.is_constant) {
      changeable.push_back({.to = address, .bytes = size});
    }
  }
  return changeable;
}

void Launcher::run_setups() {
  for (std::size_t index = 0; index < plan_.setups.size(); ++index) {
    CUfunction function = function_in(loads_.back(), candidate_.setup_symbols.at(index));
    check_parameters(function, plan_.setups[index]);
    queue(function, plan_.setups[index], 0);
    gpu_.await_all(candidate_.name,
                   loads_.size() == 1
                       ? "the set-up kernel"
                       : "the set-up kernel, whose earlier runs may have used up the device heap,");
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
  auto own = set_symbols();
  restores_.clear();
  const auto& arguments = buffers_.host().group().arguments;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    if (arguments[position].role == Role::scratch && !plan_.setups.empty()) {
      gpu_.queue(own.emplace_back(buffers_.restoring(position)));
    } else if (arguments[position].is_restored()) {
      restores_.push_back(buffers_.restoring(position));
    }
  }
  run_setups();
  for (std::size_t index = 0; index < own.size(); ++index) {
    if (index == snapshots_.size()) {
      snapshots_.emplace_back(own[index].bytes);
    }
    own[index].from = snapshots_[index].address();
    gpu_.queue({.to = own[index].from, .from = own[index].to, .bytes = own[index].bytes});
    restores_.push_back(own[index]);
  }
  if (!own.empty()) {
    gpu_.await_all(candidate_.name);
  }
}

void Launcher::restore() {
  for (const auto& copy : restores_) {
    gpu_.queue(copy);
  }
}

void Launcher::queue(CUfunction function, KernelLaunch& launch, unsigned shared_bytes) {
  const auto narrow = [](std::uint64_t size) { return static_cast<unsigned>(size); };
  const auto& [grid, block, parameters] = launch;
  check(driver().cuLaunchKernel(function, narrow(grid[0]), narrow(grid[1]), narrow(grid[2]),
                                narrow(block[0]), narrow(block[1]), narrow(block[2]), shared_bytes,
                                gpu_.stream(), launch.pointers().data(), nullptr),
        "launch it at that block and grid size");
}

void Launcher::launch() { queue(function_, plan_.kernel, dynamic_shared_bytes_); }

} // namespace callcost
