#pragma once

#include "model/kernel.hpp"

#include <string_view>

namespace callcost {

// What a kind of notice means, in plain words.
struct NoticeKind {
  std::string_view words; // by which it is known in the compiler's text
  std::string_view name;  // as in "serialised wgmma"
  std::string_view meaning;
  std::string_view remedy;
  bool is_loss = false; // the code is slower than its author meant, and no figure shows it
};

const NoticeKind& kind_of(const Notice& notice);

// The kernel's notices of kinds that the other has none of. Their texts hold figures and line
// numbers, which change by themselves. Empty unless the notices of both are known.
std::vector<const Notice*> notices_only_in(const Kernel& kernel, const Kernel& other);

// Under -rdc a callee's notices stand in the report of another unit. This copies those of the
// functions that the kernel's machine code calls.
void add_callee_notices(const std::vector<Notice>& notices, Kernel& kernel);

} // namespace callcost
