// Reads the hardware counters of one launch with CUPTI's range profiler. The GPU has few counters,
// so the launch may be repeated in several passes. CUPTI's own replay would save all device memory.

#include "cupti_profiler.hpp"

#include <cupti_version.h>

// The release is asked, since the include path may also hold a later toolkit's headers.
// An update of CUDA 12.6 added the header, and kept the number.
#if CUPTI_API_VERSION >= 24 && __has_include(<cupti_range_profiler.h>)

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <vector>

namespace cupti_profiler {
namespace {

using Image = std::vector<std::uint8_t>;
using Metrics = std::vector<const char*>;

// Far more than any list of metrics needs. It keeps a profiler that never finishes from hanging.
constexpr int most_passes = 64;

Image available_counters(CUcontext context) {
  Image image(CALLCOST_CUPTI(cuptiProfilerGetCounterAvailability,
                             CUpti_Profiler_GetCounterAvailability_Params, .ctx = context)
                  .counterAvailabilityImageSize);
  CALLCOST_CUPTI(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params,
                 .ctx = context, .counterAvailabilityImageSize = image.size(),
                 .pCounterAvailabilityImage = image.data());
  return image;
}

// A metric is asked about before it is added, since one that is refused spoils the host object.
bool has_metric(CUpti_Profiler_Host_Object* host, const char* metric) {
  CUpti_Profiler_Host_GetMetricProperties_Params parameters{
      .structSize = CUpti_Profiler_Host_GetMetricProperties_Params_STRUCT_SIZE,
      .pHostObject = host,
      .pMetricName = metric};
  return cuptiProfilerHostGetMetricProperties(&parameters) == CUPTI_SUCCESS;
}

Image configuration_for(CUpti_Profiler_Host_Object* host, Metrics& metrics) {
  CALLCOST_CUPTI(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
                 .pHostObject = host, .ppMetricNames = metrics.data(),
                 .numMetrics = metrics.size());
  Image image(CALLCOST_CUPTI(cuptiProfilerHostGetConfigImageSize,
                             CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = host)
                  .configImageSize);
  CALLCOST_CUPTI(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
                 .pHostObject = host, .configImageSize = image.size(),
                 .pConfigImage = image.data());
  return image;
}

// True if that was the last pass.
bool run_pass(CUpti_RangeProfiler_Object* profiler, const CallcostLaunch& launch) {
  restore(launch);
  CALLCOST_CUPTI(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params,
                 .pRangeProfilerObject = profiler);
  const auto stop = [&] {
    return CALLCOST_CUPTI(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
                          .pRangeProfilerObject = profiler);
  };
  try {
    CALLCOST_CUPTI(cuptiRangeProfilerPushRange, CUpti_RangeProfiler_PushRange_Params,
                   .pRangeProfilerObject = profiler, .pRangeName = "launch");
    const Undo pop([&] {
      CALLCOST_CUPTI(cuptiRangeProfilerPopRange, CUpti_RangeProfiler_PopRange_Params,
                     .pRangeProfilerObject = profiler);
    });
    run(launch);
  } catch (const std::exception&) {
    const Undo stopping(stop);
    throw;
  }
  return stop().isAllPassSubmitted != 0;
}

Image collect(CUcontext context, const Image& configuration, Metrics& metrics,
              const CallcostLaunch& launch) {
  Image data; // CUPTI keeps its address until the profiler is disabled
  auto* const profiler =
      CALLCOST_CUPTI(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context)
          .pRangeProfilerObject;
  const Undo disable([&] {
    CALLCOST_CUPTI(cuptiRangeProfilerDisable, CUpti_RangeProfiler_Disable_Params,
                   .pRangeProfilerObject = profiler);
  });
  data.resize(CALLCOST_CUPTI(cuptiRangeProfilerGetCounterDataSize,
                             CUpti_RangeProfiler_GetCounterDataSize_Params,
                             .pRangeProfilerObject = profiler, .pMetricNames = metrics.data(),
                             .numMetrics = metrics.size(), .maxNumOfRanges = 1,
                             .maxNumRangeTreeNodes = 1)
                  .counterDataSize);
  CALLCOST_CUPTI(cuptiRangeProfilerCounterDataImageInitialize,
                 CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
                 .pRangeProfilerObject = profiler, .counterDataSize = data.size(),
                 .pCounterData = data.data());
  CALLCOST_CUPTI(cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params,
                 .pRangeProfilerObject = profiler, .configSize = configuration.size(),
                 .pConfig = configuration.data(), .counterDataImageSize = data.size(),
                 .pCounterDataImage = data.data(), .range = CUPTI_UserRange,
                 .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1, .numNestingLevels = 1,
                 .minNestingLevel = 1, .passIndex = 0, .targetNestingLevel = 1);
  for (int passes = 1; !run_pass(profiler, launch); ++passes) {
    if (passes == most_passes) {
      throw std::runtime_error("CUPTI's range profiler did not finish its passes.");
    }
  }
  const auto decoded =
      CALLCOST_CUPTI(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
                     .pRangeProfilerObject = profiler);
  const auto held = CALLCOST_CUPTI(
      cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
      .pCounterDataImage = data.data(), .counterDataImageSize = data.size());
  if (decoded.numOfRangeDropped > 0 || held.numTotalRanges != 1) {
    throw std::runtime_error("CUPTI's range profiler lost the launch.");
  }
  return data;
}

// How one GPU collects a list of metrics.
struct Schedule {
  Image available;
  CUpti_Profiler_Host_Object* host = nullptr;
  std::vector<std::size_t> places; // in the list, of the metrics that the GPU has
  Image configuration;
};

Metrics metrics_at(const std::vector<std::size_t>& places, const Metrics& wanted) {
  Metrics metrics;
  std::ranges::transform(places, std::back_inserter(metrics),
                         [&](std::size_t place) { return wanted[place]; });
  return metrics;
}

Schedule make_schedule(const CurrentContext& current, const Metrics& wanted) {
  Schedule schedule{available_counters(current.context)};
  schedule.host = CALLCOST_CUPTI(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                                 .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
                                 .pChipName = current.chip.c_str(),
                                 .pCounterAvailabilityImage = schedule.available.data())
                      .pHostObject;
  for (std::size_t place = 0; place < wanted.size(); ++place) {
    if (has_metric(schedule.host, wanted[place])) {
      schedule.places.push_back(place);
    }
  }
  if (schedule.places.empty()) {
    throw std::runtime_error("CUPTI has none of the metrics for the chip " + current.chip +
                             ". Use a later toolkit.");
  }
  auto metrics = metrics_at(schedule.places, wanted);
  schedule.configuration = configuration_for(schedule.host, metrics);
  return schedule;
}

// A schedule takes far longer to make than a launch does, so it is kept until the process ends.
const Schedule& schedule_for(const CurrentContext& current, const Metrics& wanted) {
  using Key = std::pair<std::uint32_t, std::vector<std::string>>;
  static std::map<Key, Schedule> schedules;
  const Key key(current.device, {wanted.begin(), wanted.end()});
  if (!schedules.contains(key)) {
    schedules.emplace(key, make_schedule(current, wanted));
  }
  return schedules.at(key);
}

void read_counters(const CallcostLaunch& launch, const Metrics& wanted, double* values) {
  const auto current = current_context();
  const auto& schedule = schedule_for(current, wanted);
  auto metrics = metrics_at(schedule.places, wanted);
  const auto data = collect(current.context, schedule.configuration, metrics, launch);
  std::vector<double> read(metrics.size());
  CALLCOST_CUPTI(cuptiProfilerHostEvaluateToGpuValues,
                 CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = schedule.host,
                 .pCounterDataImage = data.data(), .counterDataImageSize = data.size(),
                 .rangeIndex = 0, .ppMetricNames = metrics.data(), .numMetrics = metrics.size(),
                 .pMetricValues = read.data());
  for (std::size_t index = 0; index < read.size(); ++index) {
    values[schedule.places[index]] = read[index];
  }
}

} // namespace
} // namespace cupti_profiler

const char* callcost_read_counters(const CallcostLaunch* launch, const char* const* metrics,
                                   std::size_t count, double* values) {
  return cupti_profiler::failure_of(
      [&] { cupti_profiler::read_counters(*launch, {metrics, metrics + count}, values); });
}

#else

const char* callcost_read_counters(const CallcostLaunch*, const char* const*, std::size_t,
                                   double*) {
  return "this toolkit's CUPTI has no range profiler. Use CUDA 12.6.2 or later.";
}

#endif
