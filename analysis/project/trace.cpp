#include "project/trace.hpp"

#include "read/symbol.hpp"

#include <algorithm>
#include <sstream>

namespace callcost {
namespace {

struct TracedLaunch {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint64_t stream = 0;
  KernelTraces::value_type* kernel = nullptr;
};

void add_sums(std::istream& lines, Trace& trace) {
  LaunchShape shape;
  std::int64_t device = 0;
  std::int64_t launches = 0;
  std::uint64_t blocks = 0;
  std::string symbol;
  if (!(lines >> device >> shape.registers >> shape.block_size >> shape.dynamic_shared_bytes >>
        launches >> blocks >> shape.total_ns >> symbol)) {
    return;
  }
  auto& kernel = trace.kernels[stable_name(symbol)];
  kernel.symbols.insert(symbol);
  kernel.totals.launches += launches;
  kernel.totals.blocks += blocks;
  kernel.totals.threads += blocks * static_cast<std::uint64_t>(shape.block_size);
  kernel.totals.dynamic_shared_bytes +=
      blocks * static_cast<std::uint64_t>(shape.dynamic_shared_bytes);
  kernel.total_ns += shape.total_ns;
  kernel.largest_block = std::max(kernel.largest_block, shape.block_size);
  if (shape.total_ns > kernel.slowest.total_ns) {
    kernel.slowest = shape;
  }
  trace.devices.insert(device);
}

void add_launches(std::istream& lines, std::uint64_t process_key, Trace& trace,
                  std::vector<TracedLaunch>& all) {
  std::size_t count = 0;
  std::string symbol;
  lines >> count >> symbol;
  TracedLaunch launch{.kernel = &*trace.kernels.try_emplace(stable_name(symbol)).first};
  auto& kernel = launch.kernel->second;
  LaunchList list{process_key};
  for (bool is_in_graph = false;
       list.durations_ns.size() < count &&
       lines >> launch.start_ns >> launch.end_ns >> launch.stream >> is_in_graph;) {
    list.first_start_ns = list.durations_ns.empty() ? launch.start_ns : list.first_start_ns;
    list.durations_ns.push_back(static_cast<double>(launch.end_ns - launch.start_ns));
    kernel.is_in_graph |= is_in_graph;
    all.push_back(launch);
  }
  const auto order = [](const LaunchList& each) {
    return std::pair(each.process_key, each.first_start_ns);
  };
  const auto later = std::ranges::upper_bound(kernel.by_process, order(list), {}, order);
  kernel.by_process.insert(later, std::move(list));
}

void mark_overlaps(std::vector<TracedLaunch>& launches) {
  std::ranges::sort(launches, {}, &TracedLaunch::start_ns);
  std::vector<TracedLaunch> running;
  for (const auto& launch : launches) {
    std::erase_if(running,
                  [&](const TracedLaunch& other) { return other.end_ns <= launch.start_ns; });
    for (const auto& other : running) {
      if (other.stream != launch.stream) {
        other.kernel->second.ran_beside.insert(launch.kernel->first);
        launch.kernel->second.ran_beside.insert(other.kernel->first);
      }
    }
    running.push_back(launch);
  }
}

} // namespace

void add_trace(const std::string& text, Trace& trace) {
  if (!text.ends_with("end\n")) {
    trace.fault = "it ended without running its exit handlers, so its launches were not recorded";
  }
  std::istringstream lines(text);
  std::vector<TracedLaunch> launches;
  std::uint64_t process_key = 0;
  for (std::string kind; lines >> kind;) {
    if (kind == "error") {
      std::getline(lines >> std::ws, trace.fault.emplace());
    } else if (kind == "process") {
      lines >> process_key;
    } else if (kind == "kernel") {
      add_sums(lines, trace);
    } else if (kind == "launches") {
      add_launches(lines, process_key, trace, launches);
    }
  }
  mark_overlaps(launches);
}

double total_ns(const KernelTraces& kernels) {
  double sum = 0;
  for (const auto& [name, kernel] : kernels) {
    sum += kernel.total_ns;
  }
  return sum;
}

} // namespace callcost
