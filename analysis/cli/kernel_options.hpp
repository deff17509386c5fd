#pragma once

#include "cli/output_options.hpp"
#include "inspect/gate.hpp"
#include "metrics/selection.hpp"
#include "report/document.hpp"
#include "system/console.hpp"
#include "tools/binaries.hpp"

#include <functional>

namespace callcost {

// The options that inspect and diff share, and the steps that follow from them.
class KernelOptions {
public:
  // The command's own formats are offered after those that any document has.
  explicit KernelOptions(const std::vector<std::string>& own_formats);

  void add_to(std::vector<Option>& options);
  // Call before the work, with the files that it reads.
  void check(const std::vector<std::string>& inputs) const;

  [[nodiscard]] Depth depth_of(const Entry& entry, bool wants_code) const;
  // Drops what was not selected, and works out the occupancy of the rest.
  void narrow(Inventory& inventory) const;

  // Prints the result in the chosen format, saves its JSON, and gives the gate's exit code.
  struct Forms {
    std::function<Document()> document;
    std::function<Table()> table;
    std::function<std::string()> json;
    std::function<std::string()> sarif;
  };
  [[nodiscard]] ExitCode deliver(const Forms& forms, const GateResult* gate) const;

  [[nodiscard]] const Selection& selection() const { return selection_; }
  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] bool prints_text() const { return output_.wants_text(); }
  // 0 means all rows.
  [[nodiscard]] std::size_t most_rows() const;

private:
  [[nodiscard]] std::string render(const Forms& forms) const;

  std::vector<std::string> formats_;
  std::string format_;
  Selection selection_;
  Launch launch_;
  OptionalCount top_;
  OutputOptions output_;
};

} // namespace callcost
