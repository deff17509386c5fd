#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace callcost {

// An instruction, or the line that begins a function.
struct MarkedLine {
  std::string mark; // what it has to do with a call; empty for ordinary work
  std::string opcode;
  std::string text;
  std::string file;      // of the source that it came from
  std::int64_t line = 0; // 0 where the binary does not say
};

// A kernel's machine code, then that of each function it reaches.
struct MarkedCode {
  std::string name;
  std::vector<MarkedLine> lines;
};

} // namespace callcost
