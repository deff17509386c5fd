#pragma once

#include <string>
#include <vector>

namespace callcost {

// What --only asks for. A pattern is a workload, an API, a row, or WORKLOAD/ROW, and may be a glob.
class RowChoice {
public:
  RowChoice(std::vector<std::string> patterns, std::vector<std::string> workloads);

  // A row named after its API alone stands for all its platforms, before they are known.
  struct Row {
    std::string api;
    std::string name;
  };

  [[nodiscard]] bool has(const std::string& workload, const Row& row) const;
  [[nodiscard]] bool has_any_of(const Row& row) const;
  // Throws on a pattern that matches none of these.
  void require_matches(const std::vector<Row>& rows) const;

private:
  [[nodiscard]] bool matches_any(const std::string& pattern, const Row& row) const;

  std::vector<std::string> patterns_;
  std::vector<std::string> workloads_;
};

} // namespace callcost
