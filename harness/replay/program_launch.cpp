#include "replay/program_launch.hpp"

#include "replay/obstacle.hpp"

#include <algorithm>
#include <span>

namespace callcost {
namespace {

// These tie a launch to the program's other launches, events or graphs. The last two came after
// CUDA 12.0, and are the completion event and the device-updatable node.
bool belongs_to_program(const CUlaunchAttribute& attribute) {
  const int id = attribute.id;
  return id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION ||
         id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT || id == 12 || id == 13;
}

// Empty where this GPU has no such attribute.
std::optional<int> attribute_of(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  return driver().cuFuncGetAttribute(&value, which, function) == CUDA_SUCCESS ? std::optional(value)
                                                                              : std::nullopt;
}

} // namespace

ProgramLaunch::ProgramLaunch(Gpu& gpu, const InterceptedLaunch& launch,
                             CUfunc_cache cache_preference)
    : gpu_(gpu), launch_(launch), cache_preference_(cache_preference) {
  if (driver().parameter_info == nullptr) {
    throw Obstacle("replay needs a driver for CUDA 12.4 or later");
  }
  check(driver().cuFuncGetModule(&module_, function()), "find the program's module");
  layout_ = parameters_of(function());
  std::ranges::remove_copy_if(std::span(launch.config.attrs, launch.config.numAttrs),
                              std::back_inserter(attributes_), belongs_to_program);
  // The stream may keep a window of memory in the L2 cache.
  driver().cuStreamCopyAttributes(gpu.stream(), launch.config.hStream);
}

std::vector<std::string_view> ProgramLaunch::parameters() const {
  const char* packed = nullptr;
  for (void** entry = launch_.extra; entry != nullptr && *entry != CU_LAUNCH_PARAM_END;
       entry += 2) {
    packed = *entry == CU_LAUNCH_PARAM_BUFFER_POINTER ? static_cast<const char*>(entry[1]) : packed;
  }
  std::vector<std::string_view> all;
  for (std::size_t index = 0; index < layout_.size(); ++index) {
    if (launch_.parameters != nullptr) {
      all.emplace_back(static_cast<const char*>(launch_.parameters[index]), layout_[index].size);
    } else if (packed != nullptr) {
      all.emplace_back(packed + layout_[index].offset, layout_[index].size);
    }
  }
  return all;
}

void ProgramLaunch::prepare(CUfunction other) const {
  if (parameters_of(other) != layout_) {
    throw tool_failed("its kernel takes other parameters than the program's", "");
  }
  const auto shared_bytes = static_cast<int>(launch_.config.sharedMemBytes);
  if (attribute_of(other, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) < shared_bytes) {
    check(driver().cuFuncSetAttribute(other, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      shared_bytes),
          "give it that much shared memory");
  }
  for (const auto which :
       {CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
        CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE}) {
    if (const auto wanted = attribute_of(function(), which);
        wanted && wanted != attribute_of(other, which)) {
      check(driver().cuFuncSetAttribute(other, which, *wanted), "give it the program's settings");
    }
  }
  if (cache_preference_ != CU_FUNC_CACHE_PREFER_NONE) {
    check(driver().cuFuncSetCacheConfig(other, cache_preference_), "set its cache preference");
  }
}

void ProgramLaunch::queue(CUfunction function) const {
  auto config = launch_.config;
  config.hStream = gpu_.stream();
  config.attrs = const_cast<CUlaunchAttribute*>(attributes_.data());
  config.numAttrs = static_cast<unsigned>(attributes_.size());
  check(driver().cuLaunchKernelEx(&config, function, launch_.parameters, launch_.extra),
        "launch it as the program does");
}

} // namespace callcost
