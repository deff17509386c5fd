#include "cpu/cpu_launcher.hpp"

#include "model/error.hpp"
#include "system/files.hpp"
#include "verify/workload_buffers.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <algorithm>

namespace callcost {
namespace {

std::array<unsigned, 3> narrowed(const Extent& extent) {
  return {static_cast<unsigned>(extent[0]), static_cast<unsigned>(extent[1]),
          static_cast<unsigned>(extent[2])};
}

std::vector<std::uint64_t> addresses_of(const std::vector<std::span<std::byte>>& buffers) {
  std::vector<std::uint64_t> addresses;
  addresses.reserve(buffers.size());
  for (const auto buffer : buffers) {
    addresses.push_back(reinterpret_cast<std::uintptr_t>(buffer.data()));
  }
  return addresses;
}

std::byte* base_of(void* library) {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return reinterpret_cast<std::byte*>(map->l_addr); // NOLINT(performance-no-int-to-ptr)
}

} // namespace

void initialise_buffer(std::span<std::byte> buffer, std::span<const std::byte> contents) {
  const auto guard = buffer.last(guard_bytes);
  std::fill(std::ranges::copy(contents, buffer.begin()).out, guard.begin(), std::byte{0});
  std::ranges::fill(guard, std::byte{0xFF});
}

void CpuLauncher::Close::operator()(void* library) const { dlclose(library); }

CpuLauncher::CpuLauncher(const Candidate& candidate, const HostData& host,
                         std::vector<std::span<std::byte>> buffers, double timeout_seconds)
    : candidate_(candidate), host_(host), buffers_(std::move(buffers)),
      plan_(plan_launches(candidate, host, addresses_of(buffers_))),
      watchdog_(candidate.name, timeout_seconds, "the kernel"),
      setup_watchdog_(candidate.name, timeout_seconds, "the set-up kernel") {
  reload();
}

void CpuLauncher::initialise(Role role) {
  for (std::size_t position = 0; position < buffers_.size(); ++position) {
    if (host_.group().arguments[position].role == role) {
      initialise_buffer(buffers_[position], host_.bytes(position));
    }
  }
}

void CpuLauncher::reload() {
  // The loader hands back a file that it has open, by its name or its inode, so each load is of a
  // copy. It lies beside the original because /tmp may forbid code.
  static std::size_t copies = 0;
  const Path copy = absolute(Path(fmt::format("{}.{}", candidate_.library, ++copies)));
  copy_file(candidate_.library, copy, std::filesystem::copy_options::overwrite_existing);
  std::unique_ptr<void, Close> fresh(dlopen(copy.c_str(), RTLD_NOW | RTLD_LOCAL));
  remove(copy);
  if (!fresh) {
    throw tool_failed(fmt::format("it does not load: {}", dlerror()), "");
  }
  loaded_ = std::move(fresh);

  snapshots_.clear();
  for (std::size_t index = 0; index < plan_.symbols.size(); ++index) {
    const auto& symbol = candidate_.symbol_copies[index];
    snapshots_.push_back({{base_of(loaded_.get()) + symbol.offset, symbol.size}});
    std::ranges::copy(plan_.symbols[index], snapshots_.back().place.begin());
  }
  initialise(Role::scratch);
  for (std::size_t index = 0; index < plan_.setups.size(); ++index) {
    run(fmt::format("callcost_launch_setup_{}", index), plan_.setups[index], setup_watchdog_);
  }
  for (std::size_t position = 0; position < buffers_.size(); ++position) {
    if (host_.group().arguments[position].role == Role::scratch) {
      snapshots_.push_back({buffers_[position]});
    }
  }
  for (auto& [place, contents] : snapshots_) {
    contents.assign(place.begin(), place.end());
  }
}

Stopwatch::Reading CpuLauncher::run(const std::string& function, KernelLaunch& launch,
                                    const Watchdog& watchdog) {
  auto* run_grid =
      reinterpret_cast<void (*)(const GridLaunch*)>(dlsym(loaded_.get(), function.c_str()));
  const auto pointers = launch.pointers();
  const GridLaunch grid{narrowed(launch.grid), narrowed(launch.block), pointers.data()};
  watchdog.arm();
  const Stopwatch stopwatch;
  run_grid(&grid);
  const auto reading = stopwatch.read();
  Watchdog::disarm();
  return reading;
}

Stopwatch::Reading CpuLauncher::launch() {
  initialise(Role::inout);
  for (const auto& [place, contents] : snapshots_) {
    std::ranges::copy(contents, place.begin());
  }
  return run("callcost_launch", plan_.kernel, watchdog_);
}

} // namespace callcost
