#include "cli/report.hpp"

#include "cli/console.hpp"
#include "cli/viewers.hpp"
#include "model/names.hpp"
#include "model/products.hpp"
#include "model/run_result.hpp"
#include "read/call_marks.hpp"
#include "read/code.hpp"
#include "report/sass_document.hpp"
#include "report/text.hpp"
#include "system/files.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

MarkedCode marked_code(const RunResult& result, const std::string& name) {
  const auto* variant = find_named(result.variants, name);
  if (variant == nullptr) {
    std::vector<std::string> names;
    std::ranges::transform(result.variants, std::back_inserter(names), &Row::name);
    throw bad_input("the result has no variant " + name,
                    fmt::format("Did you mean {}?", listed(nearest_names(name, names), "or")));
  }
  if (!variant->cubin || !variant->kernel.code) {
    throw bad_input(name + " has no machine code", variant->reason.value_or(""));
  }
  const Path file = *variant->cubin;
  const std::string remedy = "Stand where the run was made, or make it again; --no-gpu will do.";
  if (!exists(file)) {
    throw bad_input(fmt::format("the cubin of {}, {}, is not here", name, file.string()), remedy);
  }
  const auto bytes = read_file(file);
  const auto cubin = parse_cubin(bytes);
  const auto listing = parse_listing(read_file(file.parent_path() / listing_file));
  const auto& symbol = variant->kernel.symbol;
  if (listing.find(symbol) == nullptr ||
      read_code(cubin, listing, symbol).hash != variant->kernel.code->hash) {
    throw bad_input(file.string() + " now holds other code than the result describes", remedy);
  }
  return {name, mark_calls(cubin, listing, symbol)};
}

class Report : public Command {
public:
  std::vector<Option> options() override {
    return {{"RESULT", "", &files_, "Results that --json saved", true},
            {"--sass", "A B", &pair_, "Two variants' machine code, side by side", false, 2}};
  }

  ExitCode run() override {
    if (!pair_.empty() && (pair_.size() != 2 || files_.size() != 1)) {
      throw bad_input(
          "--sass takes two variants of one result",
          "For example: callcost report result.json --sass ecef-f32/inline ecef-f32/rdc");
    }
    Document document;
    for (const auto& file : files_) {
      std::ranges::move(show({read_file(file), file}), std::back_inserter(document));
    }
    print(render_text(document));
    return ExitCode::done;
  }

private:
  [[nodiscard]] Document show(const SavedResult& saved) const {
    if (pair_.empty()) {
      return text_of_result(saved);
    }
    if (saved.command != "run") {
      throw bad_input(fmt::format("{} is a result of `callcost {}`", saved.origin, saved.command),
                      "--sass needs a result of `callcost run`.");
    }
    const auto result = parse_run_result(saved);
    return sass_document(marked_code(result, pair_[0]), marked_code(result, pair_[1]));
  }

  std::vector<std::string> files_;
  std::vector<std::string> pair_;
};

} // namespace

CommandEntry report_command() {
  return {"report",
          "Show saved results again",
          {"report result.json", "report result.json --sass ecef-f32/inline ecef-f32/rdc"},
          std::make_unique<Report>()};
}

} // namespace callcost
