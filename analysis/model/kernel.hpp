#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace callcost {

// A count is empty where the input does not give it. 0 never stands for unknown.
using OptionalCount = std::optional<std::int64_t>;

// What an input shows of a figure that it may not state exactly.
struct Bounds {
  OptionalCount least;
  OptionalCount most;

  [[nodiscard]] OptionalCount exact() const { return least == most ? least : std::nullopt; }
  auto operator<=>(const Bounds&) const = default;
};

// A function's resources as ptxas and nvlink print them. The spill bytes are its own, and a
// callee's include the registers that it saves for its caller.
struct Resources {
  OptionalCount registers;
  OptionalCount stack_bytes;
  OptionalCount spill_store_bytes;
  OptionalCount spill_load_bytes;
  OptionalCount shared_bytes;
  // The part of shared_bytes that is the system's, which some tools count in from sm_90 on.
  std::int64_t reserved_shared_bytes = 0;

  [[nodiscard]] OptionalCount own_shared_bytes() const {
    return shared_bytes ? OptionalCount(*shared_bytes - reserved_shared_bytes) : std::nullopt;
  }

  bool operator==(const Resources&) const = default;
};

inline constexpr std::array resource_counts{&Resources::registers, &Resources::stack_bytes,
                                            &Resources::spill_store_bytes,
                                            &Resources::spill_load_bytes, &Resources::shared_bytes};

// `runtime` is printf, malloc and their kin; `helper` is the compiler's own slow paths.
enum class CallKind { user, indirect, runtime, helper };

struct Call {
  std::optional<std::string> callee; // demangled; empty for an indirect call
  CallKind kind = CallKind::user;
  std::optional<std::string> file;
  OptionalCount line;
  std::string caller;               // demangled
  std::int64_t sites = 1;           // call instructions; an unrolled loop has several on one line
  std::vector<std::string> targets; // demangled: the functions that an indirect call may reach

  bool operator==(const Call&) const = default;
};

// A `save` keeps a caller's register across a call. `pressure` is a value that found no register.
enum class SpillKind { save, pressure };

// The spill instructions of one kind on one source line.
struct Spill {
  std::string function; // demangled
  SpillKind kind = SpillKind::pressure;
  std::optional<std::string> file;
  OptionalCount line;
  std::int64_t store_bytes = 0;
  std::int64_t load_bytes = 0;
  bool in_shared_memory = false;
};

// The loads and stores on one source line that reach an array or another variable on the stack.
struct StackAccess {
  std::string function; // demangled
  std::optional<std::string> file;
  OptionalCount line;
  std::int64_t store_bytes = 0;
  std::int64_t load_bytes = 0;
};

enum class Direction { stores, loads };

// Why no figure holds for a kernel's stack. A log shows that there is a cause, but not which.
struct UnboundedStack {
  enum class Cause { unstated, recursion, indirect_call, alloca_call };
  std::int64_t at_least_bytes = 0;
  Cause cause = Cause::unstated;
  std::optional<std::string> function; // demangled: it makes the call, or its frame was left out
  std::optional<std::string> callee;
  std::optional<std::string> file;
  OptionalCount line;
};

// What ptxas or nvlink said about a cost, in its own words.
struct Notice {
  std::optional<std::string> code; // as in "C7510"; warnings and errors have none
  std::string text;
  std::optional<std::string> function; // demangled; empty where it was said of a whole unit

  bool operator==(const Notice&) const = default;
};

// What the machine code says about a kernel and every function that it reaches.
struct Code {
  std::int64_t instructions = 0;
  std::string hash;
  std::optional<std::string> registers_set_by;
  std::vector<Call> calls;
  std::vector<Spill> spills;
  std::vector<StackAccess> stack_accesses;
  // The kernel has no store outside its stack, no atomic, and no call except to helpers.
  bool work_eliminated = false;
  // False for older code in which some stack traffic may as well be a variable.
  bool all_spills_known = false;
  OptionalCount max_threads; // in a block, where the kernel has launch bounds
  // Where the kernel itself begins.
  std::optional<std::string> file;
  OptionalCount line;

  [[nodiscard]] std::int64_t spill_bytes(SpillKind kind, Direction direction) const;
  [[nodiscard]] std::int64_t call_sites(CallKind kind) const;
};

struct SourcePlace {
  std::string function; // demangled
  std::optional<std::string> file;
  OptionalCount line;
};

// All of one function's code in a kernel, with what is inlined into it.
struct InlinedFunction {
  SourcePlace peak; // the function, and its line at which most registers are live
  std::int64_t copies = 0;
  std::int64_t instructions = 0;
  OptionalCount live_registers;
  bool is_called = false; // one of the copies is not inlined
};

// A function's code inside the last node before it that is one level less deep.
struct InlineNode {
  std::string function;
  std::int64_t depth = 0; // 0 for the kernel, and for the functions that it calls
  std::int64_t instructions = 0;
};

// A kernel's code, by the functions that it came from.
struct Inlining {
  std::vector<InlinedFunction> functions; // the largest first, and without the kernel itself
  std::vector<InlineNode> tree;           // the kernel first
  // Where the function that sets the register count has most live, from that function inwards.
  OptionalCount most_live_registers;
  std::vector<SourcePlace> peak;
};

struct Kernel {
  std::string symbol;
  std::string name; // demangled, and stable between builds
  std::optional<std::string> arch;
  Resources resources;                  // final, after any link
  std::optional<Resources> before_link; // ptxas's figures, where a link replaced them
  std::optional<Code> code;
  std::optional<Inlining> inlining; // only where it was asked for
  // Relocatable code that no link has seen: registers, stack and shared memory may yet rise.
  bool awaits_link = false;
  std::optional<UnboundedStack> unbounded_stack; // outranks resources.stack_bytes
  // The spill bytes that ptxas reports for the callees, in which saves and spills are one figure.
  OptionalCount callee_spill_bytes;
  OptionalCount callee_spill_load_bytes;
  std::optional<std::vector<Notice>> notices; // a binary keeps none

  // The three below are what "stack", "spills" and "calls" mean in every table, file and rule.
  [[nodiscard]] Bounds stack() const;
  // Bytes spilled under pressure in all that it reaches, without a call's register saves.
  [[nodiscard]] Bounds spills(Direction direction) const;
  // Call instructions in all that it reaches, without those to the compiler's helpers.
  [[nodiscard]] OptionalCount calls() const;

  void set_unbounded(UnboundedStack why);
  // Visits each source file's name that the kernel holds.
  void for_each_file(const std::function<void(std::string&)>& change);
};

// A device function that is not a kernel. ptxas gives only its own frame and spills.
struct FunctionReport {
  std::string symbol;
  std::string name;
  std::optional<std::string> arch;
  Resources resources;
};

// Theoretical occupancy: what one multiprocessor can hold, not what a run achieved.
struct Occupancy {
  std::int64_t block_size = 0;
  std::int64_t active_warps = 0;
  std::int64_t max_warps = 0;
  std::string limited_by;               // "registers", "shared memory", "blocks" or "warps"
  OptionalCount registers_to_next_step; // how many fewer would fit another block

  [[nodiscard]] double fraction() const {
    return static_cast<double>(active_warps) / static_cast<double>(max_warps);
  }
};

// Kernels as JSON, for a cache.
std::string kernels_to_text(const std::vector<Kernel>& kernels);
std::vector<Kernel> parse_kernels(std::string_view text, const std::string& origin);

} // namespace callcost
