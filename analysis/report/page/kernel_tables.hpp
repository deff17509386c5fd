#pragma once

// A terminal goes kernel by kernel. A page has one table of each kind, to sort and to filter, and
// room for whole names.

#include "model/kernel.hpp"
#include "report/document.hpp"

namespace callcost {

struct ListedKernel {
  std::string title;
  std::string context; // what tells namesakes apart: an architecture, or a build
  const Kernel* kernel = nullptr;
};

// The calls that survive and the spills, each under a heading, where there are any.
void add_code_tables(Document& document, const std::vector<ListedKernel>& kernels,
                     const std::string& context_title);

// The function that sets the register count. Empty where the machine code was not read.
std::string register_setter_cell(const Kernel& kernel);

} // namespace callcost
