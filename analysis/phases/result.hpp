#pragma once

// The result of `callcost phases`.

#include "model/job.hpp"
#include "model/saved_result.hpp"
#include "model/status.hpp"

namespace callcost {

inline constexpr std::array<const char*, 5> phase_names{"setup", "copy_in", "kernel", "copy_out",
                                                        "release"};
inline constexpr std::size_t kernel_phase = 2;

template <typename Value> using ByPhase = std::array<Value, phase_names.size()>;

// The wall time has clock readings of its own; it is not the phases' sum.
template <typename Value> struct WallAndPhases {
  Value wall_ns{};
  ByPhase<Value> phases_ns{};
};

using PhaseTimes = WallAndPhases<double>;
using PhaseIntervals = WallAndPhases<std::array<double, 2>>; // of 95%, low end first

enum class DeviceKind { gpu, cpu, other };

std::string format_device_kind(DeviceKind kind);
DeviceKind parse_device_kind(const std::string& word);

// One workload through one API on one device.
struct ApiRow {
  std::string name; // the API, then its platform or its way with memory: "opencl-pocl"
  std::string api;  // cuda, opencl, vulkan or thrust
  std::string workload;
  std::optional<std::string> device; // as the API names it
  std::optional<DeviceKind> device_kind;
  // Equal for rows on the same chip, whatever each API calls it. Only those are compared.
  std::optional<std::string> hardware;
  std::optional<std::string> driver;
  Status status = Status::unavailable;
  std::optional<std::string> reason; // why it is not measured, and the remedy
  std::optional<double> max_error;
  std::optional<std::uint64_t> checked;

  std::optional<PhaseTimes> first_run; // with the runtimes' kernel caches on disk empty
  std::vector<PhaseTimes> runs;        // the later ones, each in a fresh process
  std::vector<double> steady_samples_ns;

  // The rest is concluded from those samples, and is empty unless the row is measured.
  std::optional<PhaseTimes> typical;
  std::optional<PhaseIntervals> intervals; // empty also with too few runs
  std::optional<Ratio> ratio;              // of wall times, to the first row on its hardware
  std::optional<double> steady_kernel_ns;  // the kernel phase, run again and again
  std::optional<double> overhead_in_kernels;
  std::optional<std::uint64_t> payback_runs; // empty also where the plain loop is no slower
};

struct PhasesWorkload {
  std::string name;
  std::uint64_t elements = 0;
  std::uint64_t input_bytes = 0;
  std::uint64_t output_bytes = 0;
  double tolerance = 0;
  std::string error_unit;
  std::optional<double> plain_loop_ns; // the same arithmetic on one core, with no API
};

struct PhasesResult : ResultHeader {
  std::string toolkit;
  std::string processor;
  int threads = 0;
  std::optional<Device> gpu;
  std::vector<PhasesWorkload> workloads;
  std::vector<ApiRow> apis;
};

std::string to_text(const PhasesResult& result);
PhasesResult parse_phases(const SavedResult& saved);

} // namespace callcost
