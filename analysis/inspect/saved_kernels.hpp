#pragma once

// What inspect and diff saved, read back so that it can be shown again. Breaches and pairs point
// into the inventories, so neither of these can be copied.

#include "inspect/diff_document.hpp"
#include "inspect/inspection_document.hpp"
#include "model/inventory.hpp"
#include "model/saved_result.hpp"

#include <string_view>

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

class SavedDiff {
public:
  explicit SavedDiff(const SavedResult& saved);
  SavedDiff(const SavedDiff&) = delete;
  SavedDiff& operator=(const SavedDiff&) = delete;

  [[nodiscard]] DiffReport whole() const { return {diff_, gate_ ? &*gate_ : nullptr}; }

private:
  Inventory before_;
  Inventory after_;
  Diff diff_{before_, after_};
  std::optional<GateResult> gate_;
};

// The kernels of what `inspect` or `run` saved with --json.
Inventory read_saved_result(std::string_view text, const std::string& origin);

} // namespace callcost
