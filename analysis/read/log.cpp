#include "read/log.hpp"

#include "model/architecture.hpp"
#include "model/error.hpp"
#include "read/log_callees.hpp"
#include "read/log_lines.hpp"
#include "read/log_links.hpp"
#include "read/log_notices.hpp"
#include "read/log_signs.hpp"
#include "read/ptxas_job.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"

#include <fmt/core.h>

#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace callcost {
namespace {

using namespace scan;

std::optional<std::string> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

std::vector<FunctionReport> distinct(std::vector<PlacedFunction> functions) {
  std::set<std::tuple<std::string, std::optional<std::string>, OptionalCount, OptionalCount,
                      OptionalCount>>
      seen;
  std::vector<FunctionReport> kept;
  for (auto& placed : functions) {
    auto& function = placed.report;
    const auto& figures = function.resources;
    if (figures != Resources() && seen.emplace(function.symbol, function.arch, figures.stack_bytes,
                                               figures.spill_store_bytes, figures.spill_load_bytes)
                                      .second) {
      function.name = stable_name(function.symbol);
      kept.push_back(std::move(function));
    }
  }
  return kept;
}

} // namespace

class LogReader::State {
public:
  explicit State(std::string origin)
      : origin_(std::move(origin)), lines_([this](std::string_view line) { take_line(line); }) {}

  void feed(std::string_view piece) {
    naming_the_line([&] { lines_.feed(piece); });
  }

  LogReading finish();

private:
  // nvlink's records have the shape of ptxas's, an entry and a nameless usage, and interleave
  // alike.
  struct Job {
    PtxasJob compiler;
    std::map<std::string, PtxasJob, std::less<>> linkers; // by target
    std::optional<std::string> dump_arch;
    std::string dump_function;
  };

  template <typename Step> void naming_the_line(Step step) {
    try {
      step();
    } catch (const Error& error) {
      throw bad_input(fmt::format("{}, line {}: {}", origin_, lines_.line_number(), error.what()),
                      "");
    }
  }

  [[noreturn]] static void refuse_wrapped() {
    throw bad_input("the record before this is cut in two: the log's lines were wrapped or clipped",
                    "Send the build's output straight to a file, as in `make > build.log 2>&1`. In "
                    "PowerShell, use `cmd /c` or `Out-File -Width 100000`.");
  }

  void take_line(std::string_view line);
  void take_plain_line(std::string_view line);
  void take_record(const Record& record, Job& job);
  void take_dump(const Resources& figures, Job& job);
  void mark_unlinked(std::vector<PlacedKernel>& kernels) const;
  [[nodiscard]] std::vector<std::string> gaps(std::string_view last_line) const;
  [[nodiscard]] std::vector<std::string> warnings(const std::vector<PlacedKernel>& kernels) const;

  std::string origin_;
  LineSplitter lines_;
  BuildSigns signs_;
  std::map<std::string, Job, std::less<>> jobs_;
  std::optional<LineEnding> previous_;
  std::vector<PlacedKernel> dumped_;
  std::int64_t place_ = 0;
  std::string tag_;                              // what stood before the last record that had one
  std::set<std::string, std::less<>> unbounded_; // kernels that a warning about the stack names
  std::int64_t link_reports_ = 0;                // one for each architecture of a link with -v
  std::int64_t last_link_place_ = -1;
  bool saw_report_ = false;
  bool saw_relocatable_code_ = false;
  bool saw_kernel_outside_link_ = false;
  bool saw_negative_spills_ = false;
  bool saw_left_out_lines_ = false;
  bool saw_compile_time_ = false;
};

void LogReader::State::take_line(std::string_view line) {
  if (trimmed(line).empty()) {
    return;
  }
  signs_.read(line);
  if (ends_open_records(line)) {
    if (const auto job = jobs_.find(job_prefix(line)); job != jobs_.end()) {
      job->second.compiler.abandon();
    }
    saw_left_out_lines_ |= previous_.has_value();
    previous_.reset();
  }
  if (previous_ || may_hold_record(line)) {
    const auto text = plain_text(line);
    for (std::string_view rest = text; !rest.empty();) {
      take_plain_line(trimmed(take_until(rest, '\n')));
    }
  }
}

void LogReader::State::take_plain_line(std::string_view line) {
  if (line.empty()) {
    return;
  }
  const auto [before, records] =
      parse_records(line, previous_ ? std::optional(previous_->kind) : std::nullopt);
  // A cut record is the log's last, or its lines were wrapped.
  if (previous_ && (previous_->cut || (records.empty() && continues_record(line, *previous_)))) {
    refuse_wrapped();
  }
  const auto previous = std::exchange(previous_, std::nullopt);
  if (records.empty()) {
    ++place_; // so that the records on its two sides are not taken for neighbours
    const auto job = previous ? jobs_.find(job_prefix(line)) : jobs_.end();
    const bool is_compile_time = job != jobs_.end() && contains(line, "Compile time");
    saw_compile_time_ |= is_compile_time;
    if (is_compile_time && previous->kind == RecordKind::frame) {
      job->second.compiler.mark_function_separate();
    } else if (job != jobs_.end() && !contains(line, "ptxas")) {
      job->second.compiler.release_notices();
    }
    return;
  }
  auto& job = jobs_[std::string(job_prefix(before))];
  if (ends_with_tag(before)) {
    tag_ = before;
  }
  if (contains(before, "nvlink")) {
    const auto kind = records.front().kind;
    link_reports_ += kind == RecordKind::module ? 1 : 0;
    last_link_place_ = kind == RecordKind::module ? place_ : last_link_place_;
    saw_relocatable_code_ |= kind == RecordKind::notice || kind == RecordKind::unbounded_stack;
  }
  for (const auto& record : records) {
    if (!record.cut || record.resources.registers) {
      take_record(record, job);
    } else if (&record != &records.back()) {
      job.compiler.abandon();
    }
  }
  const auto& last = records.back();
  previous_ = {.kind = last.kind, .has_arch = !last.arch.empty(), .cut = last.cut};
}

void LogReader::State::take_record(const Record& record, Job& job) {
  ++place_;
  saw_report_ |= record.kind == RecordKind::module || record.resources.registers ||
                 record.kind == RecordKind::dump_arch;
  switch (record.kind) {
  case RecordKind::link_properties:
  case RecordKind::link_usage: {
    auto step = record;
    step.kind = record.kind == RecordKind::link_usage ? RecordKind::usage : RecordKind::entry;
    job.linkers[std::string(record.arch)].add(step, place_);
    last_link_place_ = place_;
    saw_relocatable_code_ = true;
    break;
  }
  case RecordKind::unbounded_stack:
    unbounded_.emplace(record.name);
    job.compiler.add(record, place_);
    break;
  case RecordKind::dump_arch:
    job.dump_arch = unless_empty(record.arch);
    break;
  case RecordKind::dump_function:
    job.dump_function = record.name;
    break;
  case RecordKind::dump_usage:
    take_dump(record.resources, job);
    break;
  default:
    saw_relocatable_code_ |= is_relocatable_symbol(record.name);
    saw_kernel_outside_link_ |= record.kind == RecordKind::entry && !signs_.is_linking;
    saw_negative_spills_ |= record.has_negative_spills;
    job.compiler.add(record, place_);
  }
}

void LogReader::State::take_dump(const Resources& figures, Job& job) {
  auto symbol = std::exchange(job.dump_function, {});
  if (symbol.empty() && !dumped_.empty()) {
    refuse_wrapped();
  }
  if (symbol.empty() || !figures.registers) {
    return;
  }
  Kernel kernel{.symbol = std::move(symbol), .arch = job.dump_arch, .resources = figures};
  if (architecture_number(kernel.arch.value_or("")) >= 90 &&
      figures.shared_bytes >= system_shared_bytes) {
    kernel.resources.reserved_shared_bytes = system_shared_bytes;
  }
  dumped_.push_back({place_, std::move(kernel)});
}

// A link with -v names the kernels that it keeps. The others are final only if no link can have
// passed over them in silence.
void LogReader::State::mark_unlinked(std::vector<PlacedKernel>& kernels) const {
  bool is_relocatable = saw_relocatable_code_ || signs_.device_links() > 0;
  bool has_separate_function = false;
  std::set<std::string_view> targets;
  for (const auto& [prefix, job] : jobs_) {
    is_relocatable |= job.compiler.saw_unit_without_kernel();
    has_separate_function |= job.compiler.saw_separate_function();
    for (const auto& [target, linker] : job.linkers) {
      targets.insert(target);
    }
  }
  // -G compiles functions separately too, but then ptxas adds up the stack, or warns of it.
  is_relocatable |= has_separate_function && !signs_.debugs && unbounded_.empty() &&
                    std::ranges::none_of(kernels, &PlacedKernel::states_cumulative_stack);
  const bool compiles_at_link =
      signs_.link_time_optimised || (signs_.device_links() > 0 && !saw_kernel_outside_link_);
  if (!signs_.compiles_relocatable && (compiles_at_link || !is_relocatable)) {
    return;
  }
  const bool has_silent_link =
      std::max(link_reports_, std::ssize(targets)) <
      signs_.device_links() * std::max<std::int64_t>(1, std::ssize(targets));
  // Under LTO, names are as under -rdc. Where they are its only sign, one added-up stack shows that
  // ptxas saw the whole unit.
  const bool is_certain =
      signs_.compiles_relocatable || signs_.device_links() > 0 || !targets.empty();
  std::set<std::optional<Unit>> whole_programs;
  for (const auto& placed : kernels) {
    if (placed.states_cumulative_stack && !placed.interleaved && !is_certain) {
      whole_programs.insert(placed.unit);
    }
  }
  for (auto& placed : kernels) {
    if (placed.unit && !placed.kernel.before_link && !placed.states_cumulative_stack &&
        !whole_programs.contains(placed.unit)) {
      placed.kernel.awaits_link |= has_silent_link || placed.place > last_link_place_;
      placed.is_passed_over = true;
    }
  }
}

std::vector<std::string> LogReader::State::gaps(std::string_view last_line) const {
  std::vector<std::string> gaps;
  if (signs_.failure) {
    gaps.push_back(fmt::format("is the log of a build that failed, so kernels may be missing: "
                               "\"{}\". Give the log of a build that succeeds.",
                               *signs_.failure));
  }
  bool is_cut = saw_left_out_lines_ || (previous_ && previous_->cut);
  for (const auto& [prefix, job] : jobs_) {
    is_cut |= job.compiler.lost_records() || (job.dump_arch && !job.dump_function.empty());
    for (const auto& [target, linker] : job.linkers) {
      is_cut |= linker.lost_records();
    }
  }
  if (is_cut && !signs_.failure) {
    gaps.emplace_back("has a record without its beginning or its end, so kernels may be missing. "
                      "Give the whole log of the build.");
  } else if (!last_line.empty() && !signs_.failure &&
             (previous_ || (saw_report_ && begins_record_line(last_line, tag_)))) {
    gaps.emplace_back("ends in the middle of a line, so it may have been cut. Give the whole log "
                      "of the build, with its last line break.");
  }
  if (const auto member = signs_.member_without_code()) {
    gaps.push_back(fmt::format("lists {:.200}, which holds only PTX or LTO code. Give the archive "
                               "itself, or the linked program.",
                               *member));
  }
  return gaps;
}

std::vector<std::string>
LogReader::State::warnings(const std::vector<PlacedKernel>& kernels) const {
  std::vector<std::string> warnings;
  if (const auto tangled = std::ranges::count_if(kernels, &PlacedKernel::interleaved)) {
    warnings.push_back(fmt::format(
        "{}: the reports of parallel jobs are interleaved, which leaves figures of {} kernel{} "
        "unknown. Build with `make -O` or Ninja, which keep each job's output together.",
        origin_, tangled, tangled == 1 ? "" : "s"));
  }
  if (std::ranges::any_of(kernels, [](const auto& placed) { return placed.kernel.awaits_link; })) {
    warnings.push_back(fmt::format(
        "{} shows -rdc but no device link of its kernels, so its figures are not final: the link "
        "adds what the callees need. Link with -Xnvlink=-v, or inspect the linked program.",
        origin_));
  }
  if (saw_negative_spills_) {
    warnings.push_back(fmt::format(
        "{} has negative spill figures: ptxas has subtracted what it spilled to shared memory. "
        "They are unknown here; `inspect --spills` counts them in the binary.",
        origin_));
  }
  return warnings;
}

LogReading LogReader::State::finish() {
  std::string last_line;
  naming_the_line([&] { last_line = plain_text(trimmed(lines_.finish())); });
  LogReading reading{.gaps = gaps(last_line), .has_report = saw_report_};
  std::vector<PlacedKernel> compiled;
  std::vector<PlacedKernel> linked;
  std::vector<PlacedFunction> functions;
  std::vector<PlacedNotice> notices;
  for (auto& [prefix, job] : jobs_) {
    job.compiler.finish(compiled, functions, notices);
    for (auto& [target, linker] : job.linkers) {
      linker.finish(linked, functions, notices);
    }
  }
  for (auto& placed : linked) {
    placed.unit.reset();
  }
  // Under -G a function's report follows a kernel that need not call it. Before CUDA 12.8 no
  // "Compile time" line shows that it was compiled by itself.
  if (signs_.debugs && !saw_compile_time_) {
    for (auto& function : functions) {
      function.owner_place.reset();
    }
  }
  auto kernels = apply_links(std::move(compiled), std::move(linked));
  mark_unlinked(kernels);
  reading.notices = attach_notices(notices, functions, kernels);
  for (auto& placed : kernels) {
    // After its warning, a tool prints only the kernel's own frame as its stack.
    if (unbounded_.contains(placed.kernel.symbol)) {
      placed.kernel.set_unbounded({.at_least_bytes = placed.frame_bytes.value_or(0)});
    }
  }
  add_callees(functions, kernels);
  // cuobjdump shows the options of a relocatable object, whose memory is not laid out yet.
  if (signs_.dump_of_object) {
    for (auto& placed : dumped_) {
      placed.kernel.awaits_link = true;
      placed.kernel.resources.reserved_shared_bytes = 0;
    }
  }
  std::ranges::move(dumped_, std::back_inserter(kernels));
  reading.warnings = warnings(kernels);
  reading.kernels.reserve(kernels.size());
  for (auto& placed : kernels) {
    placed.kernel.name = stable_name(placed.kernel.symbol);
    reading.kernels.push_back(std::move(placed.kernel));
  }
  reading.functions = distinct(std::move(functions));
  return reading;
}

LogReader::LogReader(std::string origin) : state_(std::make_unique<State>(std::move(origin))) {}

LogReader::~LogReader() = default;

void LogReader::feed(std::string_view piece) { state_->feed(piece); }

LogReading LogReader::finish() { return state_->finish(); }

LogReading read_log(std::string_view text) {
  LogReader reader("the report");
  reader.feed(text);
  auto reading = reader.finish();
  for (auto& kernel : reading.kernels) {
    kernel.resources.shared_bytes = kernel.resources.own_shared_bytes();
    kernel.resources.reserved_shared_bytes = 0;
  }
  return reading;
}

} // namespace callcost
