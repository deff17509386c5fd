// Stands in for libnvidia-ml: one GPU at its power limit, and on it a MIG device that is shared.

#include <string_view>

namespace {

constexpr int invalid_argument = 2;
constexpr int not_found = 6;
constexpr int insufficient_size = 7;

int whole_gpu = 0;
int mig_device = 0;

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVML's
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  if (std::string_view(uuid) == "GPU-00010203-0405-0607-0809-0a0b0c0d0e0f") {
    *device = &whole_gpu;
  } else if (std::string_view(uuid) == "MIG-f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff") {
    *device = &mig_device;
  } else {
    return not_found;
  }
  return 0;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const void* device, void** parent) {
  if (device != &mig_device) {
    return invalid_argument;
  }
  *parent = &whole_gpu;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const void* device, unsigned long long* reasons) {
  if (device != &whole_gpu) {
    return invalid_argument;
  }
  *reasons = 0x4;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const void* device, unsigned* count, void* /*list*/) {
  *count = device == &mig_device ? 2 : 1;
  return insufficient_size;
}
}
// NOLINTEND(readability-identifier-naming)
