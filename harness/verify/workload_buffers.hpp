#pragma once

#include "model/job.hpp"
#include "schedule/scheduler.hpp"
#include "verify/host_data.hpp"
#include "verify/judge.hpp"

namespace callcost {

// Past each buffer's end, so that a kernel that writes there is caught and harms no other.
inline constexpr std::size_t guard_bytes = std::size_t{1} << 16;

// A list of candidates, loaded on a workload's buffers.
class CandidateBench : public Bench {
public:
  // Runs a candidate's latest load once, untimed, and waits. As before a timed launch, inout and
  // scratch buffers are restored first. Throws if it cannot be launched. A candidate that faults or
  // hangs is reported, and ends the process.
  virtual void launch(std::size_t index) = 0;
  // The hardware counters of one such launch. `library` is the job's.
  virtual Counters count(std::size_t /*index*/, const std::string& /*library*/) {
    return {.reason = "only a GPU has them."};
  }
};

// A group's inputs and outputs on a GPU or the CPU, and the means to run candidates on them. Every
// candidate runs on the same buffers, since where a buffer lies changes how fast it is.
// A buffer is named by its argument's position.
class WorkloadBuffers {
public:
  virtual ~WorkloadBuffers() = default;

  // Ends the process if a failed launch has spoilt it, before other candidates get the blame.
  virtual void require_sound() {}

  // Fills an output and its guard.
  virtual void fill(std::size_t output, unsigned char byte) = 0;
  // Remembers an output as it is after a launch into zeros, for `scan`.
  virtual void keep_after_zeros(std::size_t output) = 0;
  // Scans one field of every element after a launch into one bits, and adds to the tally. Those
  // bits are a NaN that no arithmetic produces. Any integer is a possible answer, so one is
  // unwritten only if it also stayed zero.
  virtual void scan(std::size_t output, const Field& field, Tally& tally) = 0;
  virtual std::vector<std::byte> guard_of(std::size_t buffer) = 0;
  virtual std::vector<std::byte> gather(std::size_t output,
                                        const std::vector<std::uint64_t>& indices) = 0;
  // A checksum of all the buffers of that role, with their guards.
  virtual std::uint64_t checksum(Role role) = 0;
  virtual void restore_inputs() = 0;

  // Throws if a candidate does not load. With `is_careful`, a fault while timing names its
  // candidate.
  virtual std::unique_ptr<CandidateBench> bench(const std::vector<Candidate>& candidates,
                                                bool is_careful) = 0;
  // Empty where the target cannot measure its timer.
  virtual std::optional<Timer> timer() { return std::nullopt; }
  // What a timed launch costs beyond the time that it measures.
  [[nodiscard]] virtual double overhead_ns() const = 0;
  // What may be spoiling the times just now, each with its remedy.
  virtual std::vector<std::string> disturbances() = 0;
};

// Where candidates run.
class HarnessTarget {
public:
  virtual ~HarnessTarget() = default;
  // Sets aside what the group needs besides its buffers, and returns the bytes left for those.
  virtual std::uint64_t make_room_for(const Group& group) = 0;
  virtual std::unique_ptr<WorkloadBuffers> workload_buffers(const HostData& host) = 0;
};

} // namespace callcost
