#pragma once

#include "contest/arena.hpp"

namespace callcost {

// Runs a candidate into poisoned output, and checks what it wrote and what it left alone.
class Verifier {
public:
  Verifier(Arena& arena, const HostData& host);

  Judgement verify(const Candidate& candidate);

private:
  struct Output {
    std::size_t position = 0;
    std::vector<std::uint64_t> indices;
    std::vector<Number> expected;
  };

  void launch_into(unsigned char poison, const Candidate& candidate);
  std::optional<std::string> scan(const Output& output);
  Judgement compare(Output& output, const Candidate& candidate);

  Arena& arena_;
  const Group& group_;
  std::vector<Output> outputs_;
  std::uint64_t intact_inputs_;
};

} // namespace callcost
