#include "read/ptxas_job.hpp"

#include "read/symbol.hpp"

#include <algorithm>

namespace callcost {
namespace {

// More compilers than this never write at once; the bound keeps reading linear.
constexpr std::size_t most_at_once = 512;

void keep_agreed(std::optional<Resources>& kept, const Resources& candidate) {
  kept = kept.value_or(candidate);
  for (const auto figure :
       {&Resources::registers, &Resources::stack_bytes, &Resources::spill_store_bytes,
        &Resources::spill_load_bytes, &Resources::shared_bytes}) {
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
  if (record.kind == RecordKind::entry) {
    add_entry(record, place);
  } else if (record.kind == RecordKind::properties) {
    add_properties(record, place);
  } else if (record.kind == RecordKind::frame) {
    add_frame(record.resources);
  } else if (record.kind == RecordKind::usage) {
    add_usage(record.resources, place);
  } else {
    start_unit();
  }
  last_place_ = place;
}

void PtxasJob::start_unit() {
  saw_unit_without_kernel_ = saw_unit_without_kernel();
  unit_start_ = open_entries_ == 0 ? std::optional(subjects_.size()) : std::nullopt;
  unit_arch_.reset();
  last_function_.reset();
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
  subjects_.push_back(
      {.symbol = std::string(record.name), .arch = unit_arch_, .place = place, .is_entry = true});
  ++open_entries_;
}

void PtxasJob::add_properties(const Record& record, std::int64_t place) {
  ++frames_due_;
  const auto found = awaiting_properties_.find(std::string(record.name));
  if (found == awaiting_properties_.end()) {
    if (kind_of_callee(record.name) == CallKind::user) {
      last_function_ = subjects_.size();
    }
    awaiting_frame_.push_back(subjects_.size());
    subjects_.push_back({std::string(record.name), unit_arch_, place});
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

void PtxasJob::add_usage(const Resources& usage, std::int64_t place) {
  // A post may quote a kernel's "Used" line again, some way after a callee's frame.
  if (open_entries_ == 0 && !events_.empty() && place != last_place_ + 1) {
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
    auto figures = subject.frame.value_or(Resources());
    figures.registers = usage->registers;
    figures.shared_bytes = usage->shared_bytes;
    if (cumulative) {
      figures.stack_bytes = usage->stack_bytes;
    }
    const bool doubt = !figures.registers || subject.frame_in_doubt ||
                       (end - first > 2 && (!figures.shared_bytes || !figures.stack_bytes));
    kernels.push_back(
        {subject.place,
         {.symbol = std::move(subject.symbol), .arch = subject.arch, .resources = figures},
         doubt});
  }
}

void PtxasJob::finish(std::vector<PlacedKernel>& kernels, std::vector<FunctionReport>& functions) {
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
    if (!subject.is_entry && subject.frame) {
      functions.push_back(
          {.symbol = std::move(subject.symbol), .arch = subject.arch, .resources = *subject.frame});
    }
  }
}

} // namespace callcost
