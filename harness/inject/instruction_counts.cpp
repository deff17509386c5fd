// Counts how often each instruction of one launch is executed, with CUPTI's SASS metrics. CUPTI
// patches the code when it is launched, and takes the patches out afterwards.

#include "cupti_profiler.hpp"

#include <cupti_version.h>

// The release is asked, since the include path may also hold a later toolkit's headers.
#if CUPTI_API_VERSION >= 20 // CUDA 12.2

#include <cupti_sass_metrics.h>

#include <array>
#include <map>
#include <set>
#include <stdexcept>
#include <vector>

namespace cupti_profiler {
namespace {

// A warp counts even where the predicate is false in all its threads. A thread does not.
constexpr std::array sass_metrics{"smsp__sass_inst_executed",
                                  "smsp__sass_thread_inst_executed_pred_on"};

using SassConfigs = std::array<CUpti_SassMetrics_Config, sass_metrics.size()>;
// By function and offset, in the order of the metrics.
using Counts =
    std::map<std::pair<std::string, std::uint32_t>, std::array<std::uint64_t, sass_metrics.size()>>;

SassConfigs configs_for(const std::string& chip) {
  SassConfigs configs{};
  for (std::size_t index = 0; index < configs.size(); ++index) {
    configs[index] = {CALLCOST_CUPTI(cuptiSassMetricsGetProperties,
                                     CUpti_SassMetrics_GetProperties_Params,
                                     .pChipName = chip.c_str(), .pMetricName = sass_metrics[index])
                          .metric.metricId,
                      CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU};
  }
  return configs;
}

// A device stays configured, which costs nothing while patching is off. CUPTI 13.0 answers a second
// configuration with CUPTI_ERROR_OUT_OF_MEMORY, though the first was unset.
const SassConfigs& configured(const CurrentContext& current) {
  // CUPTI is given their lasting address, since its header does not say that it copies them.
  static std::map<std::uint32_t, SassConfigs> by_device;
  static std::set<std::uint32_t> accepted;
  auto& configs = by_device[current.device];
  if (!accepted.contains(current.device)) {
    configs = configs_for(current.chip);
    CALLCOST_CUPTI(cuptiSassMetricsSetConfig, CUpti_SassMetricsSetConfig_Params,
                   .numOfMetricConfig = configs.size(), .pConfigs = configs.data(),
                   .deviceIndex = current.device);
    accepted.insert(current.device);
  }
  return configs;
}

Counts flush_counts(CUcontext context, const SassConfigs& configs) {
  const auto held = CALLCOST_CUPTI(cuptiSassMetricsGetDataProperties,
                                   CUpti_SassMetricsGetDataProperties_Params, .ctx = context);
  if (held.numOfPatchedInstructionRecords == 0 || held.numOfInstances == 0) {
    throw std::runtime_error("CUPTI patched no instruction of the launch.");
  }
  // The header gives the instances for each metric, so a record has room for those of all.
  const std::size_t room = held.numOfInstances * configs.size();
  std::vector<CUpti_SassMetrics_InstanceValue> values(held.numOfPatchedInstructionRecords * room);
  std::vector<CUpti_SassMetrics_Data> records(held.numOfPatchedInstructionRecords);
  for (std::size_t index = 0; index < records.size(); ++index) {
    records[index] = {.structSize = sizeof(CUpti_SassMetrics_Data),
                      .pInstanceValues = &values[index * room]};
  }
  CALLCOST_CUPTI(cuptiSassMetricsFlushData, CUpti_SassMetricsFlushData_Params, .ctx = context,
                 .numOfPatchedInstructionRecords = records.size(),
                 .numOfInstances = held.numOfInstances, .pMetricsData = records.data());
  Counts counts;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto& record = records[index / room];
    for (std::size_t metric = 0; metric < configs.size(); ++metric) {
      if (values[index].metricId == configs[metric].metricId && values[index].value > 0 &&
          record.functionName != nullptr) {
        counts[{record.functionName, record.pcOffset}][metric] += values[index].value;
      }
    }
  }
  return counts;
}

Counts count_instructions(const CallcostLaunch& launch) {
  const auto current = current_context();
  restore(launch);
  const auto& configs = configured(current);
  // Eager patching would patch every kernel of a program's libraries too.
  CALLCOST_CUPTI(cuptiSassMetricsEnable, CUpti_SassMetricsEnable_Params, .ctx = current.context,
                 .enableLazyPatching = 1);
  const Undo disable([&] {
    CALLCOST_CUPTI(cuptiSassMetricsDisable, CUpti_SassMetricsDisable_Params,
                   .ctx = current.context);
  });
  run(launch);
  return flush_counts(current.context, configs);
}

} // namespace
} // namespace cupti_profiler

const char* callcost_count_instructions(const CallcostLaunch* launch, CallcostTakeInstruction* take,
                                        void* owner) {
  return cupti_profiler::failure_of([&] {
    for (const auto& [place, counts] : cupti_profiler::count_instructions(*launch)) {
      take(owner, place.first.c_str(), place.second, counts[0], counts[1]);
    }
  });
}

#else

const char* callcost_count_instructions(const CallcostLaunch*, CallcostTakeInstruction*, void*) {
  return "this toolkit's CUPTI has no SASS metrics. Use CUDA 12.2 or later.";
}

#endif
