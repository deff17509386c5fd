// The driver loads this into a user's program, through CUDA_INJECTION64_PATH. If the variable
// CALLCOST_REPLAY_LIBRARY is set, it only hands the program's calls to that library. Otherwise it
// sums CUPTI's records of each kernel, and leaves one file for each process in
// CALLCOST_TRACE_FOLDER:
//
//   process KEY
//   kernel DEVICE REGISTERS BLOCK_SIZE DYNAMIC_SHARED_BYTES LAUNCHES BLOCKS TOTAL_NS SYMBOL
//   launches COUNT SYMBOL
//   START_NS END_NS STREAM IS_IN_GRAPH    (COUNT such lines, in the order of the program's calls)
//   error TEXT
//   end
//
// It lists launches only if CALLCOST_TRACE_LAUNCHES says how many it may, and there are no more.
// It lives among the user's libraries, so it brings none of callcost's along.

#include "observer.hpp"

#include <cupti.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

namespace {

constexpr std::size_t buffer_bytes = std::size_t{4} << 20;

struct Sum {
  std::uint64_t launches = 0;
  std::uint64_t blocks = 0;
  std::uint64_t total_ns = 0;
};

struct Launch {
  std::uint32_t call = 0; // CUPTI numbers the calls of the driver in order
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint32_t stream = 0;
  bool is_in_graph = false;
};

struct Trace {
  pid_t owner = getpid();
  std::uint64_t process_key = 0;
  std::string file;
  std::mutex mutex;
  std::map<std::tuple<std::string, std::uint32_t, int, int, int>, Sum> sums;
  std::map<std::string, std::vector<Launch>> launches;
  std::int64_t room_for_launches = 0; // negative once there were too many
  std::string error;
};

// Never destroyed: CUPTI's thread may hand over records while the program's statics go.
Trace& trace() {
  static auto* const only = new Trace;
  return *only;
}

// Tells this process from the command's others, and is the same each time the command runs.
std::uint64_t process_key() {
  std::ostringstream text;
  text << std::ifstream("/proc/self/cmdline").rdbuf();
  for (const char* name :
       {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID", "CUDA_VISIBLE_DEVICES"}) {
    const char* value = std::getenv(name);
    text << '\n' << (value != nullptr ? value : "");
  }
  return std::hash<std::string>()(text.str());
}

bool succeeded(CUptiResult result) {
  if (result != CUPTI_SUCCESS) {
    const char* text = "an unknown error";
    cuptiGetResultString(result, &text);
    const std::lock_guard lock(trace().mutex);
    trace().error = std::string("CUPTI gave ") + text;
  }
  return result == CUPTI_SUCCESS;
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
  *size = *buffer == nullptr ? 0 : buffer_bytes;
  *most_records = 0;
}

void take_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer, std::size_t,
                 std::size_t filled) {
  std::size_t dropped = 0;
  cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  const std::lock_guard lock(trace().mutex);
  if (dropped > 0) {
    trace().error = "CUPTI dropped records of launches";
  }
  for (CUpti_Activity* record = nullptr;
       filled > 0 && cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;) {
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      continue;
    }
    // The layout of CUDA 12.0. Later ones add fields at the end.
    const auto& launch = *reinterpret_cast<const CUpti_ActivityKernel9*>(record);
    if (launch.start == 0 || launch.end <= launch.start) {
      trace().error = "a kernel faulted, or had not finished when the program ended";
      continue;
    }
    const char* symbol = launch.name != nullptr ? launch.name : "?";
    if (--trace().room_for_launches >= 0) {
      trace().launches[symbol].push_back(
          {launch.correlationId, launch.start, launch.end, launch.streamId, launch.graphId != 0});
    }
    auto& sum =
        trace().sums[{symbol, launch.deviceId, launch.registersPerThread,
                      launch.blockX * launch.blockY * launch.blockZ, launch.dynamicSharedMemory}];
    ++sum.launches;
    sum.blocks +=
        static_cast<std::uint64_t>(std::int64_t{launch.gridX} * launch.gridY * launch.gridZ);
    sum.total_ns += launch.end - launch.start;
  }
  std::free(buffer);
}

void finish() {
  if (getpid() != trace().owner) {
    return; // a forked child
  }
  if (trace().error.empty()) {
    succeeded(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  }
  const std::lock_guard lock(trace().mutex);
  std::ofstream file(trace().file);
  file.imbue(std::locale::classic());
  file << "process " << trace().process_key << '\n';
  for (const auto& [key, sum] : trace().sums) {
    const auto& [symbol, device, registers, block_size, shared_bytes] = key;
    file << "kernel " << device << ' ' << registers << ' ' << block_size << ' ' << shared_bytes
         << ' ' << sum.launches << ' ' << sum.blocks << ' ' << sum.total_ns << ' ' << symbol
         << '\n';
  }
  if (trace().room_for_launches < 0) {
    trace().launches.clear();
  }
  for (auto& [symbol, launches] : trace().launches) {
    std::ranges::stable_sort(launches, {}, &Launch::call);
    file << "launches " << launches.size() << ' ' << symbol << '\n';
    for (const auto& launch : launches) {
      file << launch.start_ns << ' ' << launch.end_ns << ' ' << launch.stream << ' '
           << launch.is_in_graph << '\n';
    }
  }
  file << (trace().error.empty() ? "" : "error " + trace().error + "\n") << "end\n";
}

// If this fails no stop is reached, and callcost times the program by whole runs.
void start_replay(const char* library) {
  void* loaded = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  auto* make = loaded == nullptr ? nullptr
                                 : reinterpret_cast<decltype(&callcost_replay_observer)>(
                                       dlsym(loaded, "callcost_replay_observer"));
  if (auto* observer = make != nullptr ? make(process_key()) : nullptr) {
    callcost::forward_driver_calls(*observer);
  }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  if (const char* library = std::getenv("CALLCOST_REPLAY_LIBRARY")) {
    static std::once_flag started;
    std::call_once(started, start_replay, library);
    return 1;
  }
  const char* folder = std::getenv("CALLCOST_TRACE_FOLDER");
  if (folder == nullptr || !trace().file.empty()) {
    return 1;
  }
  trace().file = std::string(folder) + "/" + std::to_string(getpid());
  trace().process_key = process_key();
  if (const char* most = std::getenv("CALLCOST_TRACE_LAUNCHES")) {
    trace().room_for_launches = std::strtoll(most, nullptr, 10);
  }
  // A file with no last line tells of a process that died, and took its launches with it.
  std::ofstream(trace().file).flush();
  if (succeeded(cuptiActivityRegisterCallbacks(lend_buffer, take_buffer))) {
    // The other kind of kernel record would make the program's kernels run one at a time.
    succeeded(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  }
  return std::atexit(finish) == 0 ? 1 : 0;
}
