#include "replay/program_state.hpp"

#include <algorithm>
#include <array>

namespace callcost {
namespace {

struct Hazard {
  std::string_view function; // how the names of the driver's functions start
  const char* obstacle;
};

constexpr const char* other_processes = "the program shares GPU memory with other processes";
constexpr const char* other_devices = "the program lets its GPUs reach each other's memory";
constexpr const char* graphics = "the program shares GPU memory with a graphics API";

// After any of these, memory may move or change in ways that replay can neither see nor undo.
constexpr auto hazards = std::to_array<Hazard>({
    {"cuMemAllocManaged", managed_memory},
    {"cuLibraryGetManaged", managed_memory},
    {"cuIpcGetMemHandle", other_processes},
    {"cuIpcOpenMemHandle", other_processes},
    {"cuMemExportToShareableHandle", other_processes},
    {"cuMemImportFromShareableHandle", other_processes},
    {"cuMemPoolExport", other_processes},
    {"cuMemPoolImport", other_processes},
    {"cuCtxEnablePeerAccess", other_devices},
    {"cuMulticastBind", other_devices},
    {"cuGraphicsMapResources", graphics},
    {"cuImportExternalMemory", graphics},
});

} // namespace

void ProgramState::called(std::string_view function, bool has_succeeded) {
  if (function.starts_with("cuStreamEndCapture")) {
    captures_ -= captures_ > 0 ? 1 : 0; // One that fails ends the capture too.
  } else if (has_succeeded && function.starts_with("cuStreamBeginCapture")) {
    ++captures_;
  } else if (has_succeeded && !lasting_obstacle_) {
    const auto* hazard = std::ranges::find_if(
        hazards, [&](const Hazard& each) { return function.starts_with(each.function); });
    if (hazard != hazards.end()) {
      lasting_obstacle_ = hazard->obstacle;
    }
  }
}

void ProgramState::allocated(Allocation allocation) {
  if (allocation.bytes == 0) {
    return;
  }
  // What lay there is gone, if only with its pool or its graph.
  freed(allocation.address, allocation.bytes);
  allocation.number = ++made_;
  allocation.is_of_graph = captures_ > 0 && allocation.kind == AllocationKind::pooled;
  allocations_[allocation.address] = allocation;
}

void ProgramState::freed(std::uint64_t address, std::uint64_t bytes) {
  auto first = allocations_.lower_bound(address);
  if (bytes > 0 && first != allocations_.begin()) {
    const auto& earlier = std::prev(first)->second;
    first = earlier.address + earlier.bytes > address ? std::prev(first) : first;
  }
  allocations_.erase(first, allocations_.lower_bound(address + std::max<std::uint64_t>(bytes, 1)));
}

void ProgramState::context_destroyed(CUcontext context) {
  std::erase_if(allocations_, [&](const auto& entry) {
    const auto kind = entry.second.kind;
    return entry.second.context == context &&
           (kind == AllocationKind::plain || kind == AllocationKind::pinned);
  });
}

// The heap lies in no allocation, so whatever a kernel keeps there could not be restored. A module
// that can use it names one of these symbols.
void ProgramState::module_loaded(std::string_view cubin) {
  using std::string_view_literals::operator""sv;
  for (const auto symbol :
       {"\0malloc\0"sv, "\0_Znwm\0"sv, "\0_Znam\0"sv, "\0__nv_aligned_device_malloc\0"sv}) {
    if (!lasting_obstacle_ && cubin.find(symbol) != std::string_view::npos) {
      lasting_obstacle_ = "the program has device code that uses the device heap (malloc or new)";
    }
  }
}

std::vector<Allocation> ProgramState::allocations() const {
  std::vector<Allocation> all;
  all.reserve(allocations_.size());
  for (const auto& [address, allocation] : allocations_) {
    all.push_back(allocation);
  }
  return all;
}

std::optional<std::string> ProgramState::obstacle() const {
  return captures_ > 0 ? "the program was capturing a graph at that launch" : lasting_obstacle_;
}

} // namespace callcost
