#include "read/ptxas_job.hpp"

#include "read/log_notices.hpp"
#include "read/symbol.hpp"

#include <algorithm>
#include <utility>

namespace callcost {
namespace {

// More compilers than this never write at once; the bound keeps reading linear.
constexpr std::size_t most_at_once = 512;

void keep_agreed(std::optional<Resources>& kept, const Resources& candidate) {
  kept = kept.value_or(candidate);
  for (const auto figure : resource_counts) {
    if ((*kept).*figure != candidate.*figure) {
      ((*kept).*figure).reset();
    }
  }
}

void keep_latest(std::vector<std::size_t>& indices) {
  if (indices.size() > most_at_once) {
    indices.erase(indices.begin(), indices.end() - most_at_once);
  }
}

} // namespace

void PtxasJob::add(const Record& record, std::int64_t place) {
  if (record.kind == RecordKind::notice || record.kind == RecordKind::unbounded_stack) {
    notices_.push_back(placed_notice(record, place));
    // ptxas gives its notices before the report of their unit, or in old toolkits inside it.
    if (open_entries_ > 0) {
      place_notices();
    }
    return;
  }
  unit_ = unit_.value_or(place);
  if (record.kind == RecordKind::entry) {
    add_entry(record, place);
  } else if (record.kind == RecordKind::properties) {
    add_properties(record, place);
  } else if (record.kind == RecordKind::frame) {
    add_frame(record.resources);
  } else if (record.kind == RecordKind::usage) {
    add_usage(record, place);
  } else {
    start_unit(place);
  }
  place_notices();
  last_place_ = place;
}

void PtxasJob::start_unit(std::int64_t place) {
  saw_unit_without_kernel_ = saw_unit_without_kernel();
  unit_start_ = open_entries_ == 0 ? std::optional(subjects_.size()) : std::nullopt;
  unit_arch_.reset();
  last_function_.reset();
  functions_since_usage_ = 0;
  unit_ = place;
  last_entry_place_.reset();
}

void PtxasJob::place_notices() {
  for (; unplaced_notices_ < notices_.size(); ++unplaced_notices_) {
    notices_[unplaced_notices_].unit = unit_;
  }
}

void PtxasJob::mark_function_separate() {
  if (open_entries_ == 0 && !subjects_.empty() && !subjects_.back().is_entry) {
    separate_units_.insert(unit_);
  }
}

bool PtxasJob::lost_records() const {
  return lost_records_ || open_entries_ > 0 || (saw_frame_ && frames_due_ > 0);
}

bool PtxasJob::saw_unit_without_kernel() const {
  return saw_unit_without_kernel_ || (unit_start_ && *unit_start_ < subjects_.size());
}

void PtxasJob::add_entry(const Record& record, std::int64_t place) {
  unit_arch_ = record.arch.empty() ? std::nullopt : std::optional<std::string>(record.arch);
  for (auto index = unit_start_.value_or(subjects_.size()); index < subjects_.size(); ++index) {
    subjects_[index].arch = unit_arch_;
  }
  unit_start_.reset();
  auto& namesakes = awaiting_properties_[std::string(record.name)].entries;
  namesakes.push_back(subjects_.size());
  keep_latest(namesakes);
  events_.push_back({.opens = subjects_.size()});
  subjects_.push_back({.symbol = std::string(record.name),
                       .arch = unit_arch_,
                       .place = place,
                       .is_entry = true,
                       .unit = unit_});
  last_entry_place_ = place;
  ++open_entries_;
}

void PtxasJob::add_properties(const Record& record, std::int64_t place) {
  ++frames_due_;
  const auto found = awaiting_properties_.find(std::string(record.name));
  if (found == awaiting_properties_.end()) {
    if (kind_of_callee(record.name) == CallKind::user) {
      last_function_ = subjects_.size();
      ++functions_since_usage_;
    }
    awaiting_frame_.push_back(subjects_.size());
    subjects_.push_back({.symbol = std::string(record.name),
                         .arch = unit_arch_,
                         .place = place,
                         .unit = unit_,
                         .owner_place = last_entry_place_,
                         .follows_owner = open_entries_ == 0});
  } else {
    auto& [entries, seen] = found->second;
    awaiting_frame_.insert(awaiting_frame_.end(), entries.begin(), entries.end());
    if (++seen >= entries.size()) {
      awaiting_properties_.erase(found);
    }
  }
  keep_latest(awaiting_frame_);
}

void PtxasJob::add_frame(const Resources& frame) {
  saw_frame_ = true;
  lost_records_ |= subjects_.empty();
  for (const auto index : awaiting_frame_) {
    auto& subject = subjects_[index];
    keep_agreed(subject.frame, frame);
    subject.frame_in_doubt |= subject.frame != frame;
  }
  if (frames_due_ <= 1) {
    awaiting_frame_.clear();
    frames_due_ = 0;
  } else {
    --frames_due_;
  }
}

void PtxasJob::add_usage(const Record& record, std::int64_t place) {
  const auto& usage = record.resources;
  lost_records_ |= open_entries_ == 0;
  saw_barriers_ |= record.names_barriers;
  // A post may quote a kernel's "Used" line again, some way after a callee's frame.
  const bool is_quoted = !events_.empty() && place != last_place_ + 1;
  // Old toolkits print a kernel's callees between its frame and this line, so that with no
  // "Compiling" line, any of several functions may be the kernel.
  const bool is_unclear = std::exchange(functions_since_usage_, 0) > 1 && !record.names_barriers;
  if (open_entries_ == 0 && (is_quoted || is_unclear)) {
    last_function_.reset();
  }
  if (open_entries_ > 0 || last_function_) {
    close_entry(usage);
    last_usage_place_ = place;
  } else if (place == last_usage_place_ + 1) {
    // One "Used" too many, straight after another, shows a second writer whose start is lost.
    keep_agreed(events_.back().usage, usage);
  }
}

void PtxasJob::close_entry(const Resources& usage) {
  if (open_entries_ == 0) {
    // An excerpt, or grep, took the "Compiling" line, and with it the architecture.
    subjects_[*last_function_].is_entry = true;
    subjects_[*last_function_].arch.reset();
    last_entry_place_ = subjects_[*last_function_].place;
    events_.push_back({.opens = last_function_});
    unit_start_.reset();
    ++open_entries_;
  }
  events_.push_back({.usage = usage});
  last_function_.reset();
  if (--open_entries_ == 0) {
    awaiting_properties_ = {};
    // grep can take the frame lines too.
    if (std::ranges::any_of(awaiting_frame_, [&](std::size_t index) {
          return subjects_[index].is_entry && !subjects_[index].frame;
        })) {
      forget_open_records();
    }
  }
}

void PtxasJob::forget_open_records() {
  open_entries_ = 0;
  awaiting_properties_ = {};
  awaiting_frame_.clear();
  frames_due_ = 0;
  last_function_.reset();
}

void PtxasJob::abandon() {
  if (open_entries_ > 0) {
    events_.emplace_back();
    lost_records_ = true;
  }
  forget_open_records();
}

void PtxasJob::settle(std::size_t first, std::size_t end, std::vector<PlacedKernel>& kernels) {
  std::optional<Resources> usage;
  std::int64_t unclosed = 0;
  bool cumulative = false;
  for (auto index = first; index < end; ++index) {
    const auto& event = events_[index];
    if (event.opens) {
      ++unclosed;
    } else if (event.usage) {
      --unclosed;
      keep_agreed(usage, *event.usage);
      cumulative |= event.usage->stack_bytes || !event.usage->shared_bytes;
    }
  }
  if (!usage) {
    return;
  }
  if (unclosed > 0) {
    // Some kernel's line never came, and it might have said anything.
    usage = Resources();
    cumulative = true;
  }
  for (auto index = first; index < end; ++index) {
    if (!events_[index].opens) {
      continue;
    }
    auto& subject = subjects_[*events_[index].opens];
    const auto frame = subject.frame.value_or(Resources());
    auto figures = *usage;
    figures.spill_store_bytes = frame.spill_store_bytes;
    figures.spill_load_bytes = frame.spill_load_bytes;
    figures.stack_bytes = cumulative ? usage->stack_bytes : frame.stack_bytes;
    const bool doubt = !figures.registers || subject.frame_in_doubt ||
                       (end - first > 2 && (!figures.shared_bytes || !figures.stack_bytes));
    kernels.push_back(
        {subject.place,
         {.symbol = std::move(subject.symbol), .arch = subject.arch, .resources = figures},
         doubt,
         subject.unit,
         subject.frame ? subject.frame->stack_bytes : std::nullopt,
         usage->stack_bytes.has_value()});
    kernels.back().is_of_recent_ptxas = saw_barriers_;
  }
}

void PtxasJob::finish(std::vector<PlacedKernel>& kernels, std::vector<PlacedFunction>& functions,
                      std::vector<PlacedNotice>& notices) {
  // How many of the entries that are open before each event will ever be closed.
  std::vector<std::int64_t> closable(events_.size() + 1);
  for (auto index = events_.size(); index-- > 0;) {
    const auto& event = events_[index];
    if (event.usage) {
      closable[index] = closable[index + 1] + 1;
    } else if (event.opens) {
      closable[index] = std::max<std::int64_t>(0, closable[index + 1] - 1);
    }
  }
  const auto is_orderly = [&](std::size_t at) {
    return at + 1 < events_.size() && events_[at].opens && events_[at + 1].usage;
  };
  std::size_t first = 0;
  std::int64_t open = 0;
  for (std::size_t next = 1; next <= events_.size(); ++next) {
    const auto& event = events_[next - 1];
    if (event.opens) {
      ++open;
    } else if (event.usage) {
      --open;
    } else {
      open = 0;
    }
    // An entry that is never closed was cut short, if the log goes on in good order without it.
    if (open <= 0 || next == events_.size() ||
        (closable[next] == 0 && is_orderly(next) && is_orderly(next + 2))) {
      settle(first, next, kernels);
      first = next;
      open = 0;
    }
  }
  for (auto& subject : subjects_) {
    if (!subject.is_entry) {
      functions.push_back(
          {{.symbol = std::move(subject.symbol),
            .arch = subject.arch,
            .resources = subject.frame.value_or(Resources())},
           subject.unit,
           separate_units_.contains(subject.unit) ? std::nullopt : subject.owner_place,
           subject.follows_owner});
    }
  }
  std::ranges::move(notices_, std::back_inserter(notices));
}

} // namespace callcost
