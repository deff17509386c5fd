#include "read/log.hpp"

#include "model/architecture.hpp"
#include "model/error.hpp"
#include "read/log_lines.hpp"
#include "read/log_links.hpp"
#include "read/log_signs.hpp"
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

std::vector<FunctionReport> distinct(std::vector<FunctionReport> functions) {
  std::set<std::tuple<std::string, std::optional<std::string>, Figure, Figure, Figure>> seen;
  std::vector<FunctionReport> kept;
  for (auto& function : functions) {
    const auto& figures = function.resources;
    if (seen.emplace(function.symbol, function.arch, figures.stack_bytes, figures.spill_store_bytes,
                     figures.spill_load_bytes)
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
  // nvlink's records have the shape of ptxas's, an entry and a nameless usage, and tangle alike.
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

  std::string origin_;
  LineSplitter lines_;
  BuildSigns signs_;
  std::map<std::string, Job, std::less<>> jobs_;
  std::optional<LineEnding> previous_;
  std::vector<PlacedKernel> dumped_;
  std::vector<UnboundedStack> unbounded_;
  std::int64_t place_ = 0;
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
    previous_.reset();
  } else if (previous_ || may_hold_record(line)) {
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
  previous_.reset();
  if (records.empty()) {
    ++place_; // so that the records on its two sides are not taken for neighbours
    return;
  }
  auto& job = jobs_[std::string(job_prefix(before))];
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
  switch (record.kind) {
  case RecordKind::link_properties:
  case RecordKind::link_usage: {
    auto step = record;
    step.kind = record.kind == RecordKind::link_usage ? RecordKind::usage : RecordKind::entry;
    job.linkers[std::string(record.arch)].add(step, place_);
    break;
  }
  case RecordKind::unbounded_stack:
    unbounded_.push_back({place_, std::string(record.name)});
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
    signs_.read_symbol(record.name);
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

LogReading LogReader::State::finish() {
  naming_the_line([&] { lines_.finish(); });
  LogReading reading;
  std::vector<PlacedKernel> compiled;
  std::vector<PlacedKernel> linked;
  for (auto& [prefix, job] : jobs_) {
    signs_.relocatable |= job.compiler.saw_unit_without_kernel();
    job.compiler.finish(compiled, reading.functions);
    for (auto& [target, linker] : job.linkers) {
      linker.finish(linked, reading.functions);
    }
  }
  if (signs_.relocatable && !signs_.link_time_optimised && linked.empty()) {
    std::ranges::for_each(compiled, [](auto& placed) { placed.kernel.awaits_link = true; });
  }
  auto kernels = apply_links(std::move(compiled), std::move(linked), unbounded_);
  // cuobjdump shows the options of a relocatable object, whose memory is not laid out yet.
  if (signs_.dump_of_object) {
    for (auto& placed : dumped_) {
      placed.kernel.awaits_link = true;
      placed.kernel.resources.reserved_shared_bytes = 0;
    }
  }
  std::ranges::move(dumped_, std::back_inserter(kernels));
  const auto interleaved = std::ranges::count_if(kernels, &PlacedKernel::interleaved);
  reading.kernels.reserve(kernels.size());
  for (auto& placed : kernels) {
    placed.kernel.name = stable_name(placed.kernel.symbol);
    reading.kernels.push_back(std::move(placed.kernel));
  }
  reading.functions = distinct(std::move(reading.functions));
  if (interleaved > 0) {
    reading.warnings.push_back(fmt::format(
        "{}: the reports of parallel jobs are interleaved, which leaves figures of {} kernel{} "
        "unknown. Build with `make -O` or Ninja, which keep each job's output together.",
        origin_, interleaved, interleaved == 1 ? "" : "s"));
  }
  if (std::ranges::any_of(reading.kernels, &Kernel::awaits_link)) {
    reading.warnings.push_back(fmt::format(
        "{} shows -rdc but no device link of its kernels, so its figures are not final: the link "
        "adds what the callees need. Link with -Xnvlink=-v, or inspect the linked program.",
        origin_));
  }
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
