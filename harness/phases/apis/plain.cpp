// The loop that an API would replace, on one core. Set-up and copies are paid back against it.

#include "workloads.hpp"

namespace {

template <typename Workload> class PlainLoop : public Api {
public:
  explicit PlainLoop(const Task& task) : task_(task) {}

  void setup() override {}
  void copy_in() override {}
  void copy_out() override {}
  void release() override {}

  void kernel() override {
    const auto* input = static_cast<const Triple*>(task_.input);
    std::transform(input, input + task_.count,
                   static_cast<typename Workload::Output*>(task_.output), Workload());
  }

private:
  const Task& task_;
};

} // namespace

std::unique_ptr<Api> make_api(const Task& task) { return for_workload<PlainLoop>(task); }
