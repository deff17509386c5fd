#pragma once

// What the program asks of the harness, and the events that the harness sends back.

#include "model/counters.hpp"
#include "model/experiment.hpp"
#include "model/timing.hpp"

#include <map>

namespace callcost {

struct Device {
  int ordinal = 0;
  std::string name;
  std::string uuid;
  std::string arch;
  std::optional<std::string> driver;
  int multiprocessors = 0;
  std::uint64_t memory_bytes = 0;
  std::optional<std::string> driver_cuda; // the newest CUDA that the driver knows, as in "12.4"
};

inline constexpr const char* no_driver = "no NVIDIA driver is installed";

struct DeviceList {
  std::vector<Device> devices;
  std::string absence;    // why there are none
  bool is_broken = false; // a driver is there, and does not work
};

// Where one build keeps a symbol. A static variable in a header has a copy in each unit.
struct SymbolCopy {
  std::size_t symbol = 0; // its position in the group's symbols
  std::string mangled;
  std::uint64_t offset = 0; // in a CPU's library
  std::uint64_t size = 0;
  bool is_constant = false; // no kernel can write it
};

struct Candidate {
  std::string name;
  std::string baseline;      // empty where it is compared with nothing
  bool is_identical = false; // to its baseline, in machine code and launch geometry
  bool verify = true;
  std::string cubin;
  std::string library; // in the cubin's place, on the CPU
  std::string symbol;
  std::optional<std::int64_t> registers; // the driver must agree
  Extent block{1, 1, 1};
  std::optional<Extent> grid;
  std::uint64_t elements_per_thread = 1;
  std::map<std::size_t, std::uint64_t> values; // whole numbers in place of the group's, by position
  std::vector<SymbolCopy> symbol_copies;
  std::vector<std::string> setup_symbols; // of the group's set-up kernels, in a cubin
};

// Candidates that share their data and are timed against each other.
struct ComparisonGroup {
  Group group;
  std::string host_library;
  std::vector<Candidate> candidates;
  int repeats = 1;
  // The harness waits for each launch alone. That is slower, but a fault then names its kernel.
  bool is_careful = false;
};

enum class JobTask {
  time,
  verify,
  launch, // each candidate once, with no kernel of the harness's own
  count,  // each candidate's hardware counters
};

struct JobSettings {
  JobTask task = JobTask::time;
  VariantTarget target = VariantTarget::cuda;
  int device = 0;
  std::string instrument;
  std::string counters_library; // for the task `count`
  double seconds_per_variant = 0.2;
  std::size_t least_loads = 0;
  double timeout_seconds = 10;
  bool cold_l2 = false;
  bool needs_heap = false; // the harness works it out
  std::optional<std::uint64_t> memory_limit_bytes;
};

struct Job {
  JobSettings settings;
  std::vector<ComparisonGroup> comparisons;
};

enum class EventKind {
  started,  // on the next comparison group
  sized,    // the group has `elements`, perhaps fewer than were asked for
  working,  // on one candidate alone, which is to blame if the harness now dies
  verified, // this and the next two say how a candidate fared
  wrong,
  failed,
  compared,   // with the original in replay: `message` says where memory differs, or is empty
  candidates, // a trial begins, with these `candidates`
  load,       // one module load's readings, in `load_ns`
  counted,    // a candidate's `counters`, its `executed` instructions, or both
  warning,
  finished, // with the comparison group
};

struct Event {
  EventKind kind = EventKind::started;
  std::string name; // of the candidate; empty for the comparison group as a whole
  std::string message;
  std::optional<double> max_error;
  std::uint64_t checked = 0;
  Extent elements{};
  std::vector<TimedCandidate> candidates;
  std::vector<std::vector<double>> load_ns; // by candidate; empty for one that has stopped
  std::optional<Counters> counters;
  std::optional<InstructionCounts> executed;
};

std::string to_text(const Job& job);
Job parse_job(const std::string& text);
std::string to_line(const Event& event);
Event parse_event(std::string_view line);
std::string to_line(const DeviceList& device_list);
DeviceList parse_device_list(const std::string& text);

} // namespace callcost
