// The driver loads this into a user's program, through CUDA_INJECTION64_PATH. It sums CUPTI's
// records of each kernel, and leaves one file for each process in CALLCOST_TRACE_FOLDER:
//
//   kernel DEVICE REGISTERS BLOCK_SIZE DYNAMIC_SHARED_BYTES LAUNCHES TOTAL_NS SYMBOL
//   error TEXT
//   end
//
// It lives among the user's libraries, so it brings none of callcost's along.

#include <cupti.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

namespace {

constexpr std::size_t buffer_bytes = std::size_t{4} << 20;

struct Sum {
  std::uint64_t launches = 0;
  std::uint64_t total_ns = 0;
};

struct Trace {
  pid_t owner = getpid();
  std::string file;
  std::mutex mutex;
  std::map<std::tuple<std::string, std::uint32_t, int, int, int>, Sum> sums;
  std::string error;
};

// Never destroyed: CUPTI's thread may hand over records while the program's statics go.
Trace& trace() {
  static auto* const only = new Trace;
  return *only;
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
    auto& sum = trace().sums[{
        launch.name != nullptr ? launch.name : "?", launch.deviceId, launch.registersPerThread,
        launch.blockX * launch.blockY * launch.blockZ, launch.dynamicSharedMemory}];
    ++sum.launches;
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
  for (const auto& [key, sum] : trace().sums) {
    const auto& [symbol, device, registers, block_size, shared_bytes] = key;
    file << "kernel " << device << ' ' << registers << ' ' << block_size << ' ' << shared_bytes
         << ' ' << sum.launches << ' ' << sum.total_ns << ' ' << symbol << '\n';
  }
  file << (trace().error.empty() ? "" : "error " + trace().error + "\n") << "end\n";
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  const char* folder = std::getenv("CALLCOST_TRACE_FOLDER");
  if (folder == nullptr || !trace().file.empty()) {
    return 1;
  }
  trace().file = std::string(folder) + "/" + std::to_string(getpid());
  // A file with no last line tells of a process that died, and took its launches with it.
  std::ofstream(trace().file).flush();
  if (succeeded(cuptiActivityRegisterCallbacks(lend_buffer, take_buffer))) {
    // The other kind of kernel record would make the program's kernels run one at a time.
    succeeded(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  }
  return std::atexit(finish) == 0 ? 1 : 0;
}
