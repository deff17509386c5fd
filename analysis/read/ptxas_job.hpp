#pragma once

#include "read/log_places.hpp"
#include "read/log_records.hpp"

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace callcost {

// The ptxas records that share a job prefix. A frame or a "Used" line bears no name, so where
// several compilers wrote at once, a kernel gets only the figures on which its candidates agree.
class PtxasJob {
public:
  void add(const Record& record, std::int64_t place);
  // The records that are open will not be finished: ptxas failed, or lines were left out.
  void abandon();
  // "Compile time" after a function's frame: it was compiled by itself, not as a kernel's copy.
  void mark_function_separate();
  // Another program's line: the notices before it are not those of the unit that follows.
  void release_notices() { unplaced_notices_ = notices_.size(); }
  void finish(std::vector<PlacedKernel>& kernels, std::vector<PlacedFunction>& functions,
              std::vector<PlacedNotice>& notices);

  // Only -rdc keeps a unit's functions when it has no kernel, and only -rdc or -G compiles one
  // apart from its kernels.
  [[nodiscard]] bool saw_unit_without_kernel() const;
  [[nodiscard]] bool saw_separate_function() const { return !separate_units_.empty(); }
  // A record lacks its beginning or its end, so that a kernel may be missing.
  [[nodiscard]] bool lost_records() const;

private:
  struct Subject {
    std::string symbol;
    std::optional<std::string> arch;
    std::int64_t place = 0;
    std::optional<Resources> frame;
    bool frame_in_doubt = false;
    bool is_entry = false;
    std::optional<Unit> unit;
    std::optional<std::int64_t> owner_place;
    bool follows_owner = false;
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

  void start_unit(std::int64_t place);
  void place_notices();
  void add_entry(const Record& record, std::int64_t place);
  void add_properties(const Record& record, std::int64_t place);
  void add_frame(const Resources& frame);
  void add_usage(const Record& record, std::int64_t place);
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
  std::size_t functions_since_usage_ = 0;
  std::optional<Unit> unit_;
  std::optional<std::int64_t> last_entry_place_; // in this unit
  std::set<std::optional<Unit>> separate_units_;
  std::vector<PlacedNotice> notices_;
  std::size_t unplaced_notices_ = 0; // the first whose unit has yet to begin
  bool saw_frame_ = false;
  bool saw_barriers_ = false;
  bool lost_records_ = false;
};

} // namespace callcost
