#pragma once

// What inspect and diff saved, read back so that it can be shown again. Breaches and pairs point
// into the inventories, so neither of these can be copied.

#include "model/saved_result.hpp"
#include "report/comparison.hpp"
#include "report/inspection.hpp"

namespace callcost {

class SavedInspection {
public:
  explicit SavedInspection(const SavedResult& saved);
  SavedInspection(const SavedInspection&) = delete;
  SavedInspection& operator=(const SavedInspection&) = delete;

  // Every kernel, the worst first.
  [[nodiscard]] Inspection whole() const;

private:
  Inventory inventory_;
  Launch launch_;
  std::optional<GateResult> gate_;
};

class SavedComparison {
public:
  explicit SavedComparison(const SavedResult& saved);
  SavedComparison(const SavedComparison&) = delete;
  SavedComparison& operator=(const SavedComparison&) = delete;

  [[nodiscard]] Comparison whole() const { return {diff_, gate_ ? &*gate_ : nullptr}; }

private:
  Inventory before_;
  Inventory after_;
  Diff diff_{before_, after_};
  std::optional<GateResult> gate_;
};

} // namespace callcost
