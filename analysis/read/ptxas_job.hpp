#pragma once

#include "read/log_records.hpp"

#include <string>
#include <unordered_map>
#include <vector>

namespace callcost {

// A kernel and its place among the log's records, by which links find what came before them.
struct PlacedKernel {
  std::int64_t place = 0;
  Kernel kernel;
  bool interleaved = false;
};

// The ptxas records that share a job prefix. A frame or a "Used" line bears no name, so where
// several compilers wrote at once, a kernel gets only the figures on which its candidates agree.
class PtxasJob {
public:
  void add(const Record& record, std::int64_t place);
  // The records that are open will not be finished: ptxas failed, or lines were left out.
  void abandon();
  void finish(std::vector<PlacedKernel>& kernels, std::vector<FunctionReport>& functions);

  // Only separate compilation keeps a unit's functions when the unit has no kernel.
  [[nodiscard]] bool saw_unit_without_kernel() const;

private:
  struct Subject {
    std::string symbol;
    std::optional<std::string> arch;
    std::int64_t place = 0;
    std::optional<Resources> frame;
    bool frame_in_doubt = false;
    bool is_entry = false;
  };
  // An entry opens, or a "Used" line closes one, or with neither, all are abandoned.
  struct Event {
    std::optional<std::size_t> opens;
    std::optional<Resources> usage;
  };
  struct Namesakes {
    std::vector<std::size_t> entries;
    std::size_t properties_seen = 0;
  };

  void start_unit();
  void add_entry(const Record& record, std::int64_t place);
  void add_properties(const Record& record, std::int64_t place);
  void add_frame(const Resources& frame);
  void add_usage(const Resources& usage, std::int64_t place);
  void close_entry(const Resources& usage);
  void forget_open_records();
  void settle(std::size_t first, std::size_t end, std::vector<PlacedKernel>& kernels);

  std::vector<Subject> subjects_;
  std::vector<Event> events_;
  std::int64_t open_entries_ = 0;
  std::unordered_map<std::string, Namesakes> awaiting_properties_;
  std::vector<std::size_t> awaiting_frame_;
  std::size_t frames_due_ = 0;
  std::optional<std::size_t> last_function_; // a kernel after all, if a "Used" line follows
  std::optional<std::string> unit_arch_;
  std::optional<std::size_t> unit_start_; // in subjects_
  std::int64_t last_place_ = -2;
  std::int64_t last_usage_place_ = -2;
  bool saw_unit_without_kernel_ = false;
};

} // namespace callcost
