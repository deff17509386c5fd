#pragma once

#include "verify/workload_buffers.hpp"

#include <map>

namespace callcost {

// Runs a candidate into poisoned output, and checks what it wrote and what it left alone.
class Verifier {
public:
  Verifier(WorkloadBuffers& workload_buffers, const HostData& host);

  // `launch` must run the same load each time: a fresh one would reset the kernel's variables, and
  // hide a kernel that is right only at first.
  Judgement verify(const Candidate& candidate, const std::function<void()>& launch);
  // Puts the inputs back if they have changed, and returns whether they had.
  bool mend_inputs();

private:
  struct Output {
    std::size_t position = 0;
    std::vector<std::uint64_t> indices;
    std::vector<Number> expected;
  };

  void fill_outputs(unsigned char poison);
  Judgement judge_launch(const Candidate& candidate);
  std::optional<std::string> scan(std::size_t position);
  Judgement compare(Output& output, const Candidate& candidate);

  WorkloadBuffers& workload_buffers_;
  const Group& group_;
  std::vector<Output> outputs_;
  std::uint64_t intact_inputs_;
  // By the candidate's name and its outputs' checksum, since comparing takes far longer than that.
  std::map<std::pair<std::string, std::uint64_t>, Judgement> accepted_;
};

} // namespace callcost
