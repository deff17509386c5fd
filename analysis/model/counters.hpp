#pragma once

// What the GPU's hardware counted in one launch. It is evidence, and no verdict or share uses it.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace callcost {

enum class CounterUnit { count, bytes, fraction, ratio };

struct CounterSpec {
  const char* name; // in JSON
  CounterUnit unit;
  const char* heading;
  const char* meaning; // completes a sentence that opens with the heading
  const char* metric;  // as CUPTI and Nsight Compute name it
  double scale = 1;    // from the metric's unit to this one
};

// A new row here is collected, saved and shown with no other change.
inline constexpr std::array counter_table{
    CounterSpec{"executed_instructions", CounterUnit::count, "executed",
                "counts an instruction once for each warp that runs it", "smsp__inst_executed.sum"},
    CounterSpec{"local_load_bytes", CounterUnit::bytes, "local read",
                "is what was loaded from local memory, which holds stacks and spills",
                "l1tex__t_bytes_pipe_lsu_mem_local_op_ld.sum"},
    CounterSpec{"local_store_bytes", CounterUnit::bytes, "local written",
                "is what was stored there", "l1tex__t_bytes_pipe_lsu_mem_local_op_st.sum"},
    CounterSpec{"achieved_occupancy", CounterUnit::fraction, "achieved",
                "is the occupancy that the launch reached",
                "sm__warps_active.avg.pct_of_peak_sustained_active", 0.01},
    CounterSpec{"instruction_fetch_stalls", CounterUnit::ratio, "fetch stalls",
                "is how many warps waited for an instruction, for each one issued",
                "smsp__average_warps_issue_stalled_no_instruction_per_issue_active.ratio"},
};

struct Counters {
  std::array<std::optional<double>, counter_table.size()> values; // in the table's order
  std::optional<std::string> reason; // why any is empty, and the remedy
};

struct ExecutedInstruction {
  std::string function;      // the symbol of a kernel, or of a device function with its own section
  std::uint32_t offset = 0;  // in bytes, from the start of that function
  std::uint64_t warps = 0;   // that reached it, whatever its predicate
  std::uint64_t threads = 0; // in which its predicate held
};

struct InstructionCounts {
  std::vector<ExecutedInstruction> instructions; // one that no warp reached is left out
  std::optional<std::string> reason;             // why there are none, and the remedy
};

} // namespace callcost
