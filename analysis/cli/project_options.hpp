#pragma once

// The options that `audit` and `tune` share.

#include "audit/audit.hpp"
#include "cli/output_options.hpp"

namespace callcost {

class ProjectOptions {
public:
  explicit ProjectOptions(AuditSettings& settings) : settings_(settings) {}

  // A command's own options, among the shared ones.
  std::vector<Option> around(const std::vector<Option>& own);
  // Completes the settings, and checks them and the outputs.
  void check();

  [[nodiscard]] const ResultOutput& output() const { return output_; }

private:
  void check_timing();
  void check_files();

  AuditSettings& settings_;
  std::string binary_;
  std::string input_;
  std::string timing_;
  std::optional<std::int64_t> block_;
  std::optional<std::int64_t> jobs_;
  OutputOptions output_;
};

} // namespace callcost
