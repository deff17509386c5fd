#pragma once

// What the program asks of the harness, and what the harness says back, one line of JSON each.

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
};

inline constexpr const char* no_driver = "no NVIDIA driver is installed";

struct DeviceList {
  std::vector<Device> devices;
  std::string absence;    // why there are none
  bool is_broken = false; // a driver is there, and does not work
};

struct Candidate {
  std::string name;
  std::string baseline;      // empty where it is compared with nothing
  bool is_identical = false; // to its baseline, in machine code and launch geometry
  bool verify = true;
  std::string cubin;
  std::string library; // in its place, on the CPU
  std::string symbol;
  std::optional<std::int64_t> registers; // the driver must agree
  Extent block{1, 1, 1};
  std::optional<Extent> grid;
  std::uint64_t elements_per_thread = 1;
  std::map<std::size_t, std::uint64_t> values; // whole numbers in place of the group's, by position
};

// Candidates that share their data and are timed against each other.
struct ComparisonGroup {
  Group group;
  std::string host_library;
  std::vector<Candidate> candidates;
  int repeats = 1;
  // Waits for each launch alone. Slower, but a fault then names its kernel.
  bool is_careful = false;
};

struct JobSettings {
  std::string task = "time"; // or "verify", or "launch": once, with no kernel of the harness's own
  std::string target = "cuda";
  int device = 0;
  std::string instrument;
  double seconds_per_variant = 0.2;
  std::size_t least_loads = 0;
  double timeout_seconds = 10;
  bool cold_l2 = false;
  std::optional<std::uint64_t> memory_limit_bytes;
};

struct Job {
  JobSettings settings;
  std::vector<ComparisonGroup> comparisons;
};

struct Event {
  // started, sized, working, verified, wrong, failed, candidates, load, warning, finished; and
  // beat, which only shows that the harness is alive.
  std::string kind;
  std::string name; // of the candidate; empty for the comparison group as a whole
  std::string message;
  std::optional<double> max_error;
  std::uint64_t checked = 0;
  Extent elements{};
  std::vector<TimedCandidate> candidates;
  std::vector<std::vector<double>> load_ns; // for each of the candidates; empty where it sat out
};

std::string to_text(const Job& job);
Job parse_job(const std::string& text);
std::string to_line(const Event& event);
Event parse_event(std::string_view line);
std::string to_text(const DeviceList& device_list);
DeviceList parse_device_list(const std::string& text);

} // namespace callcost
