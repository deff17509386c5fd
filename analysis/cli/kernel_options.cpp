#include "cli/kernel_options.hpp"

#include "cli/command.hpp"
#include "inspect/gate_document.hpp"
#include "model/architecture.hpp"
#include "model/names.hpp"
#include "report/csv.hpp"
#include "report/formats.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

constexpr std::int64_t usual_rows = 40;

} // namespace

KernelOptions::KernelOptions(const std::vector<std::string>& own_formats)
    : formats_(document_formats()), format_(formats_.front()) {
  formats_.insert(formats_.end(), own_formats.begin(), own_formats.end());
}

void KernelOptions::add_to(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--arch", "ARCH", &selection_.architectures,
        "Only this architecture, such as sm_90; repeatable"},
       {"--only", "GLOB", &selection_.only, "Only kernels whose name matches; repeatable"},
       {"--exclude", "GLOB", &selection_.excluded,
        "Leave out kernels whose name matches; repeatable"},
       {"--block-size", "THREADS", &launch_.block_size,
        fmt::format("Threads in a block, for occupancy (default {})", Launch::usual_block_size)},
       {"--dynamic-shared", "BYTES", &launch_.dynamic_shared_bytes,
        "Dynamic shared memory of a block, for occupancy"},
       {"--top", "N", &top_, fmt::format("Rows to show (default {}); 0 shows all", usual_rows)},
       {"--format", "FORMAT", &format_, listed(formats_, "or"), false, 1, formats_}});
  options = output_.options_after(options);
}

void KernelOptions::check(const std::vector<std::string>& inputs) const {
  check_choice("--format", format_, formats_);
  if (launch_.block_size && (*launch_.block_size < 1 || *launch_.block_size > max_block_size)) {
    throw bad_input(fmt::format("no block has {} threads", *launch_.block_size),
                    fmt::format("Give a --block-size from 1 to {}.", max_block_size));
  }
  if (launch_.dynamic_shared_bytes.value_or(0) < 0 || top_.value_or(0) < 0) {
    throw bad_input("--dynamic-shared and --top cannot be negative", "Give 0 or more.");
  }
  output_.check(inputs);
}

void KernelOptions::narrow(Inventory& inventory) const {
  keep_selected(selection_, inventory);
  constexpr std::size_t most_warnings = 3;
  const auto& unread = inventory.unread;
  for (std::size_t index = 0; index < std::min(unread.size(), most_warnings); ++index) {
    warn(unread[index].message());
  }
  if (unread.size() > most_warnings) {
    warn(fmt::format("{} more were not read; --json lists them.", unread.size() - most_warnings));
  }
  for (auto& entry : inventory.entries) {
    entry.occupancy = occupancy_of(entry, launch_);
  }
}

Depth KernelOptions::depth_of(const Entry& entry, bool wants_code) const {
  if (!selection_.takes(entry)) {
    return Depth::name;
  }
  // SARIF places each kernel at its line, which only the machine code gives.
  return wants_code || format_ == "sarif" ? Depth::code : Depth::figures;
}

std::size_t KernelOptions::most_rows() const {
  return static_cast<std::size_t>(top_.value_or(format_ == "csv" ? 0 : usual_rows));
}

std::string KernelOptions::render(const Forms& forms) const {
  if (format_ == "csv") {
    return render_csv(forms.table());
  }
  if (format_ == "sarif") {
    return forms.sarif();
  }
  return render_as(format_, forms.document());
}

ExitCode KernelOptions::deliver(const Forms& forms, const GateResult* gate) const {
  output_.deliver(output_.wants_json() ? forms.json() : "",
                  output_.wants_text() ? render(forms) : "");
  if (gate == nullptr) {
    return ExitCode::done;
  }
  std::ranges::for_each(gate->notes, warn);
  // Standard output may have gone to a file, and the reason for an exit code belongs in the log.
  if (!gate->breaches.empty()) {
    const auto broken = std::ranges::find(gate->breaches, Breach::Kind::broken, &Breach::kind);
    const auto& first = broken != gate->breaches.end() ? *broken : gate->breaches.front();
    note(fmt::format("{}\nThe first: [{}] {}", gate_summary(*gate), first.rule, describe(first)));
  }
  return gate->exit_code();
}

} // namespace callcost
