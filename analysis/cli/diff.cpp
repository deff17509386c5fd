#include "cli/command.hpp"

#include "cli/kernel_options.hpp"
#include "inspect/diff_document.hpp"
#include "inspect/inputs.hpp"
#include "inspect/rules.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

class DiffCommand : public Command {
public:
  std::vector<Option> options() override {
    std::vector<Option> options{
        {"OLD", "", &old_path_, "A build log, a binary, a folder of binaries or a saved result",
         true},
        {"NEW", "", &new_path_, "The same kind of input, after the change", true},
        {"--fail-on", "RULE", &rule_texts_,
         fmt::format(
             "Limit the increase of {}, or of time, as in 'registers>0' or 'time>2%'; repeatable",
             listed(metric_names(), "or"))},
        {"--calls", "", &with_code_,
         "Compare binaries' machine code too: calls, spills and instructions"}};
    common_.add_to(options);
    return options;
  }

  ExitCode run() override {
    common_.check({old_path_, new_path_});
    if (old_path_ == "-" && new_path_ == "-") {
      throw bad_input("standard input cannot be both OLD and NEW", "Name a file for one of them.");
    }
    std::vector<Rule> rules;
    std::ranges::transform(rule_texts_, std::back_inserter(rules), parse_rule);
    with_code_ |= std::ranges::any_of(rules, &Rule::needs_machine_code);
    auto before = read_side(old_path_);
    auto after = read_side(new_path_);
    // A pattern may name a kernel that only one side has.
    auto both = before.entries;
    both.insert(both.end(), after.entries.begin(), after.entries.end());
    check_selection(common_.selection(), both);
    common_.narrow(before);
    common_.narrow(after);

    const auto diff = compare(before, after);
    const auto gate = check_rules(rules, diff);
    std::ranges::for_each(diff.warnings, warn);
    if (const auto why = why_incomparable(before.timed_on, after.timed_on)) {
      warn("times are not compared: " + *why);
    }
    const DiffReport report{diff, rules.empty() ? nullptr : &gate, common_.most_rows()};
    return common_.deliver({.document = [&] { return diff_document(report); },
                            .table = [&] { return diff_table(report); },
                            .json = [&] { return diff_json(report); },
                            .sarif = [&] { return diff_sarif(report); }},
                           report.gate);
  }

private:
  [[nodiscard]] Inventory read_side(const std::string& path) const {
    auto [inventory, why_empty] =
        read_input(path, [&](const Entry& entry) { return common_.depth_of(entry, with_code_); });
    if (inventory.entries.empty()) {
      throw Error(*why_empty);
    }
    drop_superseded(inventory.entries);
    return std::move(inventory);
  }

  std::string old_path_;
  std::string new_path_;
  std::vector<std::string> rule_texts_;
  bool with_code_ = false;
  KernelOptions common_{{"csv", "sarif"}};
};

} // namespace

CommandEntry diff_command() {
  return {"diff",
          "Compare the kernels of two logs, binaries or results, and fail on growth",
          {"diff old.log new.log",
           "diff base/app build/app --fail-on 'spills>0' --fail-on 'calls>0' --format markdown",
           "diff before.json after.json --fail-on 'time>2%'"},
          std::make_unique<DiffCommand>()};
}

} // namespace callcost
