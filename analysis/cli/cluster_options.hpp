#pragma once

#include "cli/command.hpp"
#include "experiment/cluster/identity.hpp"
#include "model/job.hpp"
#include "report/outputs.hpp"
#include "system/console.hpp"

namespace callcost {

GivenOptions given_among(const std::vector<Option>& options);

// The options with which `run` does a part of its work, or has a cluster do it. With none given,
// every step here leaves the run as it is.
class ClusterOptions {
public:
  std::vector<Option> options();

  // Takes all the options of `run`, once they are parsed. Throws on those that cannot go together.
  void check(const std::vector<Option>& all);
  void require_gpu(const std::optional<Device>& device, const std::string& absence) const;

  [[nodiscard]] bool is_shard() const { return shard_.has_value(); }
  [[nodiscard]] bool submits() const { return tasks_.has_value(); }
  [[nodiscard]] ExitCode submit(MatrixSettings settings, const Manifest& manifest,
                                const std::string& named_folder, const ResultOutput& output) const;

  // Narrows the manifest to the shard.
  [[nodiscard]] std::optional<Shard> take_shard(const MatrixSettings& settings, Manifest& manifest,
                                                bool is_timed) const;
  // A shard has a folder of its own, so that it never waits for another's lock.
  [[nodiscard]] Path own_folder(const Path& shared) const;
  // Call after the build. Throws if what was built may not be what the shard says.
  [[nodiscard]] std::optional<Shard> confirmed(std::optional<Shard> shard,
                                               const MatrixSettings& settings) const;

private:
  std::string shard_text_;
  std::optional<std::int64_t> tasks_;
  std::vector<std::string> sbatch_options_;
  bool needs_gpu_ = false;
  std::optional<Shard> shard_;
  GivenOptions given_;
};

} // namespace callcost
