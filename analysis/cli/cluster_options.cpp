#include "cli/cluster_options.hpp"

#include "cli/command.hpp"
#include "experiment/cluster/job_array.hpp"
#include "experiment/cluster/merging.hpp"
#include "experiment/cluster/shard_assignment.hpp"
#include "experiment/cluster/slurm.hpp"
#include "experiment/variant_choice.hpp"
#include "system/build_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace callcost {
namespace {

Shard parse_shard(const std::string& text) {
  const auto number_in = [](std::string_view digits) {
    int number = 0;
    return std::from_chars(digits.begin(), digits.end(), number).ptr == digits.end() ? number : 0;
  };
  const auto slash = text.find('/');
  Shard shard{number_in(text.substr(0, slash)),
              slash == std::string::npos ? 0 : number_in(text.substr(slash + 1))};
  if (shard.index < 1 || shard.index > shard.count || shard.count > Shard::most) {
    throw bad_input(fmt::format("there is no --shard {:.80}", text),
                    fmt::format("Write I/N, as in 2/8: I counts from 1 to N, and N is at most {}.",
                                Shard::most));
  }
  return shard;
}

struct Collector {
  GivenOptions& given;
  const std::string& name;

  void operator()(const bool* flag) const {
    if (*flag) {
      given[name];
    }
  }
  void operator()(const std::string* text) const {
    if (!text->empty()) {
      given[name] = {*text};
    }
  }
  void operator()(const std::vector<std::string>* texts) const {
    if (!texts->empty()) {
      given[name] = *texts;
    }
  }
  template <typename Number> void operator()(const std::optional<Number>* number) const {
    if (*number) {
      given[name] = {fmt::format("{}", **number)};
    }
  }
};

} // namespace

GivenOptions given_among(const std::vector<Option>& options) {
  GivenOptions given;
  for (const auto& option : options) {
    std::visit(Collector{given, option.name}, option.target);
  }
  return given;
}

std::vector<Option> ClusterOptions::options() {
  return {
      {"--shard", "I/N", &shard_text_, "Run part I of N, from 1; `callcost merge` joins the parts"},
      {"--slurm", "N", &tasks_, "Run N shards as a Slurm job array, and merge; repeat to resume"},
      {"--sbatch", "OPTION", &sbatch_options_,
       "An option for sbatch, as in --sbatch=--gres=gpu:1; repeatable"},
      {"--need-gpu", "", &needs_gpu_, "Fail if there is no GPU"},
  };
}

void ClusterOptions::check(const std::vector<Option>& all) {
  given_ = given_among(all);
  for (const auto& [one, other] : {std::pair("--slurm", "--shard"),
                                   {"--slurm", "--list"},
                                   {"--slurm", "--profile"},
                                   {"--shard", "--profile"},
                                   {"--need-gpu", "--no-gpu"}}) {
    if (given_.contains(one) && given_.contains(other)) {
      throw bad_input(fmt::format("{} cannot go with {}", one, other), "Leave one of them out.");
    }
  }
  if (!sbatch_options_.empty() && !submits()) {
    throw bad_input("--sbatch needs --slurm N", "Add it, with the number of shards.");
  }
  within<std::int64_t>("--slurm", tasks_.value_or(1), 1, Shard::most);
  std::ranges::for_each(sbatch_options_, check_sbatch_option);
  if (!shard_text_.empty()) {
    shard_ = parse_shard(shard_text_);
  }
}

void ClusterOptions::require_gpu(const std::optional<Device>& device,
                                 const std::string& absence) const {
  if (needs_gpu_ && !device && !submits()) {
    throw tool_failed("this run needs a GPU, and " + absence,
                      "Under Slurm ask for one, as in --sbatch=--gres=gpu:1. For static figures "
                      "give --no-gpu.");
  }
}

ExitCode ClusterOptions::submit(MatrixSettings settings, const Manifest& manifest,
                                const std::string& named_folder, const ResultOutput& output) const {
  const auto asked = static_cast<int>(tasks_.value_or(1));
  JobArray array{.count = std::ranges::max(assign_shards(manifest, asked)),
                 .identity = identity_of(settings, given_),
                 .is_timed = !given_.contains("--no-gpu"),
                 .sbatch_options = sbatch_options_};
  if (array.count < asked) {
    note(fmt::format("there is work for only {} of the {} shards", array.count, asked));
  }
  if (!given_.contains("--arch")) {
    // It names the folder, and is for the nodes to find out.
    settings.architectures = {settings.target + "-nodes"};
  }
  const Path folder = weakly_canonical(
      absolute(named_folder.empty() ? default_build_folder(settings) : Path(named_folder)));
  mark_build_folder(folder, MesonFolder::lock_name);
  array.folder = folder / "slurm";
  array.command = {installation().programs / "callcost", "run", absolute(settings.experiment),
                   "--build-dir", folder};
  std::ranges::copy(forwarded(given_), std::back_inserter(array.command));
  if (array.is_timed && settings.target == "cuda") {
    array.command.emplace_back("--need-gpu");
  }
  return run_job_array(array, output);
}

std::optional<Shard> ClusterOptions::take_shard(const MatrixSettings& settings, Manifest& manifest,
                                                bool is_timed) const {
  if (!shard_) {
    return std::nullopt;
  }
  auto shard = choose_shard(manifest, *shard_, is_timed && !given_.contains("--list"));
  shard.identity = identity_of(settings, given_);
  return shard;
}

Path ClusterOptions::own_folder(const Path& shared) const {
  return shard_ ? shared / shard_name(shard_->index, shard_->count) : shared;
}

std::optional<Shard> ClusterOptions::confirmed(std::optional<Shard> shard,
                                               const MatrixSettings& settings) const {
  if (const auto what =
          shard ? difference(shard->identity, identity_of(settings, given_)) : std::nullopt) {
    throw bad_input("the experiment was edited while this shard was built: see " + *what,
                    "Run it again.");
  }
  return shard;
}

} // namespace callcost
