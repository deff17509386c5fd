#include "cuda/gpu.hpp"

#include "cuda/health.hpp"
#include "events.hpp"
#include "system/files.hpp"
#include "system/shared_library.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

namespace callcost {
namespace {

constexpr std::uint64_t gate_timeout_ns = 200'000'000;
constexpr std::uint64_t largest_heap = std::uint64_t{1} << 30;

int attribute_of(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device), "ask about the GPU");
  return value;
}

CUdevice handle_of(int ordinal) {
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, ordinal), "find the GPU");
  return device;
}

int current_ordinal() {
  CUdevice current = 0;
  check(driver().cuCtxGetDevice(&current), "find the context's GPU");
  int ordinal = 0;
  while (handle_of(ordinal) != current) {
    ++ordinal;
  }
  return ordinal;
}

Device describe_device(int ordinal) {
  const CUdevice handle = handle_of(ordinal);
  std::array<char, 256> name{};
  CUuuid uuid{};
  std::size_t memory = 0;
  check(driver().cuDeviceGetName(name.data(), name.size(), handle), "name the GPU");
  check(driver().cuDeviceGetUuid_v2(&uuid, handle), "identify the GPU");
  check(driver().cuDeviceTotalMem(&memory, handle), "size the GPU's memory");
  const auto& release = driver().release;
  return {.ordinal = ordinal,
          .name = name.data(),
          .uuid = nvml().format_uuid(std::as_bytes(std::span(uuid.bytes))),
          .arch = fmt::format("sm_{}{}",
                              attribute_of(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                              attribute_of(handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
          .multiprocessors = attribute_of(handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .memory_bytes = memory,
          .driver_cuda = release ? std::optional(release->text()) : std::nullopt};
}

// Without unwinding: freeing memory would wait for a kernel that never ends.
[[noreturn]] void abandon(const std::string& culprit, const std::string& cause) {
  if (!culprit.empty()) {
    emit({.kind = EventKind::failed, .name = culprit, .message = cause});
  }
  give_up(cause);
}

} // namespace

DeviceList list_gpus() {
  if (dlopen(driver_library, RTLD_NOW) == nullptr) {
    return {.absence = no_driver};
  }
  try {
    const CUresult started = driver().cuInit(0);
    if (started == CUDA_ERROR_NO_DEVICE || started == CUDA_ERROR_STUB_LIBRARY) {
      return {.absence = "the NVIDIA driver finds no GPU"};
    }
    check(started, "start the NVIDIA driver");
    int count = 0;
    check(driver().cuDeviceGetCount(&count), "count the GPUs");
    DeviceList device_list;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
      device_list.devices.push_back(describe_device(ordinal));
      device_list.devices.back().driver = nvml().driver_version();
    }
    return device_list;
  } catch (const Error& error) {
    return {.absence = error.what(), .is_broken = true};
  }
}

Gpu::Gpu(const JobSettings& settings, Context context)
    : timeout_(settings.timeout_seconds),
      timeout_name_(context == Context::primary ? "the --timeout" : "its limit"),
      is_profiled_(settings.task == JobTask::launch) {
  if (context == Context::primary) {
    check(driver().cuInit(0), "start the NVIDIA driver");
    CUcontext primary = nullptr;
    check(driver().cuDevicePrimaryCtxRetain(&primary, handle_of(settings.device)),
          "create a context");
    check(driver().cuCtxSetCurrent(primary), "enter the context");
  }
  device_ = describe_device(context == Context::primary ? settings.device : current_ordinal());
  if (settings.needs_heap) {
    // Set-up kernels run at every load, and what they take with `new` is never given back. The
    // heap cannot grow once a kernel has used it.
    check(
        driver().cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, std::min(largest_heap, free_bytes() / 8)),
        "enlarge the device heap");
  }
  // A blocking stream, so that copies and fills on the default stream keep their order with it.
  CUstream stream = nullptr;
  check(driver().cuStreamCreate(&stream, CU_STREAM_DEFAULT), "create a stream");
  stream_.reset(stream);
  instrument_ = load_module(read_file(settings.instrument));
  drained_ = make_event();
  // A user's program loads kernels lazily, and to load one behind the gate would wait for the gate.
  for (const char* kernel : {"gate", "spin"}) {
    function_in(instrument_, kernel);
  }
  opened_ = PinnedMemory(sizeof ticket_);
  open_gate();
  if (settings.cold_l2) {
    eviction_ =
        DeviceMemory(2 * static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)));
    eviction_.fill(1);
  }
}

std::uint64_t Gpu::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  check(driver().cuMemGetInfo(&free, &total), "size the GPU's free memory");
  return free;
}

int Gpu::attribute(CUdevice_attribute which) const {
  return attribute_of(handle_of(device_.ordinal), which);
}

std::vector<std::string> Gpu::disturbances() const {
  auto found = nvml().disturbances(device_.uuid);
  if (!has_gate_) {
    found.emplace_back("Launches could not be queued ahead, so each time includes a wait for the "
                       "host. Run it with no profiler, debugger or sanitizer attached.");
  }
  return found;
}

void Gpu::launch_grid(const char* kernel, unsigned blocks, unsigned threads, void** arguments) {
  check(driver().cuLaunchKernel(function_in(instrument_, kernel), blocks, 1, 1, threads, 1, 1, 0,
                                stream(), arguments, nullptr),
        "launch a kernel of the harness");
}

void Gpu::close_gate() {
  if (!has_gate_) {
    return;
  }
  gate_closed_ = std::chrono::steady_clock::now();
  ++ticket_;
  std::uint64_t timeout_ns = gate_timeout_ns;
  CUdeviceptr opened = opened_.device_address();
  std::array<void*, 3> arguments{&opened, &ticket_, &timeout_ns};
  launch_grid("gate", 1, 1, arguments.data());
}

bool Gpu::open_gate() {
  *static_cast<volatile unsigned*>(opened_.on_host()) = ticket_;
  return !has_gate_ || std::chrono::steady_clock::now() - gate_closed_ <
                           std::chrono::nanoseconds(gate_timeout_ns);
}

void Gpu::queue(const DeviceCopy& copy) {
  // A profiler is to see no kernel of the harness's own.
  if (is_profiled_) {
    check(driver().cuMemcpyDtoD(copy.to, copy.from, copy.bytes), "copy on the GPU");
  } else {
    launch_own("copy", copy.to, copy.from, copy.bytes);
  }
}

void Gpu::set_stack_limit(std::optional<std::uint64_t> bytes) {
  if (bytes && !default_stack_bytes_) {
    check(driver().cuCtxGetLimit(&default_stack_bytes_.emplace(), CU_LIMIT_STACK_SIZE),
          "ask for the stack size");
  }
  if (default_stack_bytes_) {
    check(driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes.value_or(*default_stack_bytes_)),
          "give each thread the stack that `stack_limit` asks for");
  }
  if (!bytes) {
    default_stack_bytes_.reset();
  }
}

void Gpu::spin(long long cycles) {
  std::array<void*, 1> arguments{&cycles};
  launch_grid("spin", 1, 1, arguments.data());
}

std::chrono::nanoseconds Gpu::move_local_memory() {
  constexpr std::uint64_t page = 1 << 21;
  constexpr std::uint64_t most_pages = 128;
  constexpr std::size_t step_bytes = 16;
  // A quarter of the rate seen on an H200, to allow for slower GPUs and the driver's own padding.
  constexpr std::uint64_t cleared_bytes_per_ns = 100;
  const std::uint64_t pages = std::min(most_pages, free_bytes() / 3 / page);
  // The driver has raised the limit to what the kernels need. It allocates anew at each change.
  std::size_t stack_bytes = 0;
  check(driver().cuCtxGetLimit(&stack_bytes, CU_LIMIT_STACK_SIZE), "ask for the stack size");
  if (pages == 0 || stack_bytes <= step_bytes ||
      driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, step_bytes) != CUDA_SUCCESS) {
    return {};
  }
  // By way of a random size, since a spacer alone can leave the stacks going between two places.
  const DeviceMemory spacer((1 + random_() % pages) * page);
  const std::size_t between = (1 + random_() % (stack_bytes / step_bytes)) * step_bytes;
  for (const auto bytes : {between, stack_bytes}) {
    check(driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, bytes), "restore the stack size");
  }
  const int threads =
      device_.multiprocessors * attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  const std::uint64_t freed_bytes =
      static_cast<std::uint64_t>(threads) * (stack_bytes + between) + spacer.size();
  return std::chrono::nanoseconds(static_cast<std::int64_t>(freed_bytes / cleared_bytes_per_ns));
}

void Gpu::evict_l2() {
  const std::uint64_t words = eviction_.size() / sizeof(std::uint64_t) - 1;
  launch_own("checksum", eviction_.address() + sizeof(std::uint64_t), words, eviction_.address());
}

void Gpu::await(CUevent event, const std::string& suspect, bool is_only_suspect,
                const char* what) const {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  for (CUresult state = driver().cuEventQuery(event); state != CUDA_SUCCESS;
       state = driver().cuEventQuery(event)) {
    if (state != CUDA_ERROR_NOT_READY) {
      abandon(is_only_suspect ? suspect : "", fmt::format("{} faulted: {}", what, describe(state)));
    }
    if (Clock::now() - start > timeout_) {
      abandon(suspect, fmt::format("{} hung: one launch ran past {} of {} s", what, timeout_name_,
                                   timeout_.count()));
    }
    beat();
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

void Gpu::await_all(const std::string& suspect, const char* what) {
  if (const auto state = driver().cuEventRecord(drained_.get(), stream()); state != CUDA_SUCCESS) {
    abandon(suspect, fmt::format("{} faulted: {}", what, describe(state)));
  }
  await(drained_.get(), suspect, true, what);
}

} // namespace callcost
