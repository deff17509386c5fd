#include "cli/command.hpp"

#include "cli/kernel_options.hpp"
#include "inspect/budget.hpp"
#include "inspect/budget_gate.hpp"
#include "inspect/inputs.hpp"
#include "inspect/inspection_document.hpp"
#include "metrics/sorting.hpp"
#include "model/names.hpp"
#include "report/kernel_cells.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

class Inspect : public Command {
public:
  std::vector<Option> options() override {
    std::vector<Option> options{
        {"FILE", "", &paths_,
         "Build logs, binaries, folders of binaries or saved results; - is standard input", true},
        {"--calls", "", &with_calls_,
         "List calls that were not inlined, and what sets the register count"},
        {"--spills", "", &with_spills_,
         "List each spill and each register save, with its source line"},
        {"--inlined", "", &with_inlining_,
         "Show each kernel's code by the function that it came from"},
        {"--budget", "FILE", &budget_path_, "Check the absolute limits in this TOML file"},
        {"--sort", "ORDER", &order_, listed(sort_orders(), "or"), false, 1, sort_orders()}};
    common_.add_to(options);
    return options;
  }

  ExitCode run() override {
    auto read = paths_;
    read.push_back(budget_path_);
    common_.check(read);
    const auto order = order_.empty() ? "worst" : order_;
    check_choice("--sort", order, sort_orders());
    auto budget = budget_path_.empty() ? Budget() : read_budget_file(budget_path_);
    keep_selected_architectures(budget);
    auto inventory = read_inputs(budget);
    // A run's CPU rows have none of the figures that are shown here.
    if (std::ranges::any_of(inventory.entries, &Entry::runs_on_gpu)) {
      std::erase_if(inventory.entries, std::not_fn(&Entry::runs_on_gpu));
    }
    check_selection(common_.selection(), inventory.entries);
    common_.narrow(inventory);
    if ((with_calls_ || with_spills_) &&
        std::ranges::none_of(inventory.entries,
                             [](const Entry& entry) { return entry.kernel.code.has_value(); })) {
      warn("only machine code shows calls, source lines and kinds of spill. Give the binary, built "
           "with -lineinfo.");
    }
    if (const auto lacking = std::ranges::count_if(
            inventory.entries, [](const Entry& entry) { return !entry.kernel.inlining; });
        with_inlining_ && lacking > 0) {
      warn(fmt::format("--inlined can show nothing of {}, for want of machine code with line "
                       "information. Compile with "
                       "-lineinfo, which changes no code, and add it to the device link under LTO. "
                       "Then give the binary.",
                       counted(lacking, "kernel")));
    }
    // JSON alone keeps the input's order, unless another was asked for.
    sort_entries(inventory.entries, order_.empty() && !common_.prints_text() ? "input" : order);
    const auto gate = check_budget(budget, inventory, common_.launch());
    const Inspection inspection{inventory,
                                common_.launch(),
                                order,
                                common_.most_rows(),
                                with_calls_,
                                with_spills_,
                                budget.empty() ? nullptr : &gate,
                                with_inlining_};
    return common_.deliver({.document = [&] { return inspection_document(inspection); },
                            .table = [&] { return inspection_table(inspection); },
                            .json = [&] { return inspection_json(inspection); }},
                           inspection.gate);
  }

private:
  // Other architectures' allowances are dropped, so that one budget serves each architecture's CI
  // job.
  void keep_selected_architectures(Budget& budget) const {
    const auto dropped = std::erase_if(budget, [&](const Allowance& allowance) {
      return allowance.arch && !common_.selection().takes_architecture(allowance.arch) &&
             !common_.selection().takes_architecture(*allowance.arch + "a");
    });
    if (dropped > 0 && budget.empty()) {
      throw bad_input(budget_path_ + " sets no limit for this --arch",
                      "Add a [[kernel]] table for it.");
    }
  }

  [[nodiscard]] Inventory read_inputs(const Budget& budget) const {
    const bool sorts_by_code =
        std::ranges::any_of(metrics_named(order_), &Metric::needs_machine_code);
    const auto depth_of = [&](const Entry& entry) {
      const auto depth = common_.depth_of(entry, with_calls_ || with_spills_ || sorts_by_code ||
                                                     needs_machine_code(budget, entry));
      return with_inlining_ && depth != Depth::name ? Depth::inlining : depth;
    };
    Inventory all;
    std::vector<Error> empty_inputs;
    for (const auto& path : paths_) {
      auto [inventory, why_empty] = read_input(path, depth_of);
      if (!budget.empty()) {
        drop_superseded(inventory.entries);
      }
      if (inventory.entries.empty()) {
        empty_inputs.push_back(*why_empty);
      }
      if (all.origin.empty()) {
        all = std::move(inventory);
        continue;
      }
      all.origin = fmt::format("{} inputs", paths_.size());
      all.append(std::move(inventory));
    }
    if (all.entries.empty()) {
      throw Error(empty_inputs.front());
    }
    // Among a build's objects, many have no kernel.
    for (const auto& error : empty_inputs) {
      const std::string message = error.what();
      warn(message.substr(0, message.find('\n')));
    }
    return all;
  }

  std::vector<std::string> paths_;
  bool with_calls_ = false;
  bool with_spills_ = false;
  bool with_inlining_ = false;
  std::string budget_path_;
  std::string order_;
  KernelOptions common_{{"csv"}};
};

} // namespace

CommandEntry inspect_command() {
  return {"inspect",
          "Show the registers, spills, occupancy and calls of the kernels in logs or binaries",
          {"inspect build.log", "inspect build/app --calls --spills --only 'trace*'",
           "inspect libkernels.so --arch sm_90 --block-size 128 --sort registers",
           "inspect build/app --inlined", "inspect build/app --budget kernels.toml"},
          std::make_unique<Inspect>()};
}

} // namespace callcost
