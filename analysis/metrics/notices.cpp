#include "metrics/notices.hpp"

#include <algorithm>
#include <array>

namespace callcost {
namespace {

constexpr std::string_view serialised = "serialised wgmma";
constexpr std::string_view ignored = "ignored setmaxnreg";
constexpr std::string_view inline_the_call =
    "Inline the callee or remove the call: an assert or a printf is one too, and -DNDEBUG removes "
    "asserts. For a callee in another unit, use LTO or move it to a header.";
constexpr std::string_view call_in_pipeline =
    "A function call stops ptxas from overlapping the kernel's wgmma instructions, so each waits "
    "for the one before it.";

// A notice is of the first kind whose words occur in it.
constexpr auto kinds = std::to_array<NoticeKind>({
    {"serialized due to wgmma pipeline crossing", serialised, call_in_pipeline, inline_the_call,
     true},
    {"serialized due to the presence of Extern", serialised, call_in_pipeline, inline_the_call,
     true},
    {"serialized due to insufficient register", serialised,
     "There are too few registers to keep several wgmma instructions in flight, so each waits for "
     "the one before it.",
     "Allow more registers, with wider launch bounds or a higher -maxrregcount, or use a smaller "
     "tile.",
     true},
    {"instructions are serialized", serialised,
     "ptxas cannot keep the kernel's wgmma instructions in flight together, so each waits for the "
     "one before it.",
     "Between wgmma.fence and wgmma.wait_group, leave their registers alone and keep the warps "
     "from diverging.",
     true},
    {"ignored to allow debugging", ignored,
     "Under -G, ptxas drops setmaxnreg, so the warps cannot trade registers.",
     "Measure a build without -G.", true},
    {"ignored to maintain compatibility", ignored,
     "ptxas drops setmaxnreg from code that may be linked with, or call into, another unit. The "
     "warps cannot trade registers, so those that need more may spill.",
     "Compile this unit without -rdc, and inline what the kernel calls.", true},
    {"'setmaxnreg' ignored", ignored,
     "ptxas drops setmaxnreg unless it knows that the kernel starts with enough registers. The "
     "warps cannot trade registers, so those that need more may spill.",
     "Give the kernel __launch_bounds__ with both its arguments, or __maxnreg__, and ask for no "
     "fewer registers than its calls need.",
     true},
    {"is injected", "injected wgmma wait",
     "ptxas added a fence or a wait, since the code uses a wgmma's registers without one.",
     "Place wgmma.fence and wgmma.wait_group yourself, where they hold up least.", true},
    {"with max regcount", "register cap",
     "The kernel is limited to fewer registers than a separately compiled callee uses, so they "
     "cannot be linked.",
     "Compile the callee with a -maxrregcount no higher than the kernel's limit, widen the "
     "kernel's launch bounds, or use LTO."},
    {"Register allocation failed", "register cap",
     "Some instruction needs more registers at once than the limit allows.",
     "Raise -maxrregcount, or widen the kernel's launch bounds."},
    {"Registers are spilled", "spills",
     "Values found no register, and go through local memory. In a function that is no kernel, the "
     "figures include the registers that it saves for its caller.",
     "`callcost inspect BINARY --spills` tells the two apart, and gives the lines. Allow more "
     "registers, or inline the callee."},
    {"Local memory used", "local memory",
     "The function has a stack frame: for spills, for arrays that are indexed at run time, or for "
     "a call's arguments and saved registers.",
     "Index arrays by constants, pass arguments by value, or inline the callee."},
    {"cannot be statically determined", "unbounded stack",
     "Recursion, or an indirect call that may lead back to its caller, leaves the stack without a "
     "bound. A thread that outgrows the run-time limit faults.",
     "Turn the recursion into a loop, or set cudaLimitStackSize for the deepest case. `callcost "
     "inspect BINARY` names the call."},
    {"uses too much", "memory limit", "The kernel needs more of that memory than it may have.",
     "Make its static arrays or its arguments smaller. Shared memory above 48 KiB has to be "
     "dynamic."},
    {".minnctapersm will be ignored", "ignored launch bounds",
     "The launch bounds ask for more threads than one multiprocessor of this architecture holds, "
     "so their second argument limits no registers.",
     "Lower that argument for this architecture."},
    {"", "loss of performance", "ptxas had to make slower code than the source asks for.",
     "Its message names the cause.", true},
});

} // namespace

const NoticeKind& kind_of(const Notice& notice) {
  return *std::ranges::find_if(kinds, [&](const NoticeKind& kind) {
    return notice.text.find(kind.words) != std::string::npos;
  });
}

std::vector<const Notice*> notices_only_in(const Kernel& kernel, const Kernel& other) {
  std::vector<const Notice*> found;
  if (kernel.notices && other.notices) {
    for (const auto& notice : *kernel.notices) {
      if (std::ranges::none_of(*other.notices, [&](const Notice& known) {
            return &kind_of(known) == &kind_of(notice);
          })) {
        found.push_back(&notice);
      }
    }
  }
  return found;
}

void add_callee_notices(const std::vector<Notice>& notices, Kernel& kernel) {
  if (!kernel.code || !kernel.notices) {
    return;
  }
  for (const auto& notice : notices) {
    if (notice.function &&
        std::ranges::count(kernel.code->calls, notice.function, &Call::callee) > 0) {
      kernel.notices->push_back(notice);
    }
  }
}

} // namespace callcost
