#pragma once

#include "timing_loop/bridge.hpp"

#include <vector>

namespace callcost {

// A candidate: a number of calls that are timed together.
struct Batch {
  std::int64_t size = 0; // 0 for the empty call
  bool is_plain = false;
  std::int64_t calls = 1;
};

struct WrongAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

double now_ns();

// Times batches of calls, and checks each batch's total.
class BatchTimer {
public:
  // Fills `values` with the numbers to be summed.
  BatchTimer(Bridge& bridge, std::span<double> values, const std::vector<Batch>& candidates);

  // The time of the whole batch.
  double time_ns(const Batch& batch);
  // The same, with the array as warm as the last call on it would have left it.
  double warm_time_ns(const Batch& batch);
  // Gives the batch enough calls for the clock, and the way into the runtime, not to count.
  void lengthen(Batch& batch);
  // Of the time of the batches that use no device, the part for which other programs had the core.
  [[nodiscard]] double lost_share() const { return lost_ns_ / elapsed_ns_; }

private:
  struct Tail {
    std::int64_t size;
    double sum; // of all but the first value
  };

  Bridge& bridge_;
  bool has_device_;
  std::span<double> values_;
  std::vector<Tail> tails_;
  std::int64_t batches_ = 0;
  double elapsed_ns_ = 0;
  double lost_ns_ = 0;
  double last_beat_ns_ = now_ns();
};

} // namespace callcost
