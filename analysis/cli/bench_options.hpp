#pragma once

#include "cli/command.hpp"
#include "model/job.hpp"
#include "model/status.hpp"
#include "system/files.hpp"
#include "tools/gpus.hpp"

namespace callcost {

// The options of every command that times kernels.
class BenchOptions {
public:
  std::vector<Option> options();
  Option device_option(); // the first of those, alone

  // Throws on a value out of range.
  [[nodiscard]] JobSettings settings() const;
  // Empty, with the cause in `absence`, where there is no GPU and none was asked for.
  [[nodiscard]] std::optional<Device> find_device(std::string& absence) const;
  [[nodiscard]] OptionalGpu optional_gpu() const;
  [[nodiscard]] bool names_device() const { return device_.has_value(); }

private:
  std::optional<std::int64_t> device_;
  std::optional<double> seconds_;
  std::optional<double> timeout_;
  std::optional<std::int64_t> memory_limit_;
  bool cold_l2_ = false;
};

} // namespace callcost
