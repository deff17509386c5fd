#pragma once

#include "inspect/gate.hpp"
#include "report/document.hpp"
#include "report/page/page.hpp"

#include <span>

namespace callcost {

struct Inspection {
  const Inventory& inventory; // in the order to show
  Launch launch;
  std::string order;
  std::size_t most = 0; // rows to show; 0 for all
  bool with_calls = false;
  bool with_spills = false;
  const GateResult* gate = nullptr;
  bool with_inlining = false;

  [[nodiscard]] std::span<const Entry> shown() const {
    const std::span all(inventory.entries);
    return most == 0 || most > all.size() ? all : all.first(most);
  }
};

Document inspection_document(const Inspection& inspection);

// The parts of inspect's document: a row for each kernel, the lines that explain those rows, and
// all that a log says of spills outside kernels.
Table inspection_overview(const Inspection& inspection);
List inspection_legend(const Inspection& inspection);
void add_reported_spills(Document& document, const std::vector<FunctionReport>& functions);
void add_notices(Document& document, const Inspection& inspection);

// Bare figures and whole names, for CSV.
Table inspection_table(const Inspection& inspection);

std::string inspection_json(const Inspection& inspection);

Page inspection_page(const Inspection& inspection);

} // namespace callcost
