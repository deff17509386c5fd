#include "cli/command.hpp"

#include "cli/output_options.hpp"
#include "experiment/cluster/merging.hpp"
#include "experiment/document.hpp"
#include "experiment/result.hpp"
#include "report/text.hpp"
#include "system/console.hpp"
#include "system/files.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

ShardResult read_shard(const std::string& file) {
  const SavedResult saved(read_file(file), file);
  if (saved.command != "run") {
    throw bad_input(fmt::format("{} is a result of `callcost {}`", file, saved.command),
                    "Merge what `callcost run --shard I/N` saved.");
  }
  return {file, parse_run_result(saved)};
}

// Empty for a whole result.
std::string gaps_in(const RunResult& merged) {
  std::vector<int> cut_short;
  for (const auto& part : merged.shards) {
    if (part.interrupted) {
      cut_short.push_back(part.shard->index);
    }
  }
  std::string gaps;
  for (const auto& [what, indices] :
       {std::pair("missing", missing_shards(merged)), std::pair("interrupted", cut_short)}) {
    if (!indices.empty()) {
      gaps += fmt::format("{}{} of {} {} {}", gaps.empty() ? "" : ", and ", format_shards(indices),
                          merged.shards[0].shard->count, indices.size() == 1 ? "is" : "are", what);
    }
  }
  return gaps;
}

class Merge : public Command {
public:
  std::vector<Option> options() override {
    return output_.options_after(
        {{"RESULT", "", &files_, "What `run --shard` or an earlier merge saved", true},
         {"--partial", "", &is_partial_, "Merge even if shards are missing or were interrupted"}});
  }

  ExitCode run() override {
    refuse_to_replace_a_shard();
    output_.check(files_);
    std::vector<ShardResult> inputs;
    std::ranges::transform(files_, std::back_inserter(inputs), read_shard);
    auto merged = merge(inputs);
    if (const auto gaps = gaps_in(merged); !gaps.empty()) {
      if (!is_partial_) {
        throw bad_input(gaps,
                        "Run each with --shard I/N, or give --partial to merge what there is.");
      }
      warn(gaps);
    }
    output_.deliver(to_text(merged), render_text(run_document(merged, true)));
    // That is the shard's story: nothing interrupted this command.
    merged.interrupted = false;
    return exit_code_of(merged);
  }

private:
  // As in `merge --partial --json shard-*.json`, where the result's name was forgotten.
  void refuse_to_replace_a_shard() const {
    const auto& file = output_.json_path();
    bool is_shard = false;
    try {
      is_shard = is_regular_file(Path(file)) && read_shard(file).result.shard;
    } catch (const Error&) {
      return;
    }
    if (is_shard) {
      throw bad_input(fmt::format("--json would replace {}, which is a shard", file),
                      "Name another file for the merged result.");
    }
  }

  std::vector<std::string> files_;
  bool is_partial_ = false;
  OutputOptions output_;
};

} // namespace

CommandEntry merge_command() {
  return {"merge",
          "Join the shards of one run into one result",
          {"merge shard-*.json --json result.json", "merge 1.json 3.json --partial"},
          std::make_unique<Merge>()};
}

} // namespace callcost
