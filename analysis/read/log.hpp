#pragma once

#include "model/kernel.hpp"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace callcost {

struct LogReading {
  std::vector<Kernel> kernels;           // in the log's order, once for each compilation
  std::vector<FunctionReport> functions; // each distinct report once
  std::vector<Notice> notices;           // those that belong to no kernel in particular
  // Why kernels may be missing. Each follows the log's name, and ends with the remedy.
  std::vector<std::string> gaps;
  bool has_report = false; // and not only notices, or nothing at all
  std::vector<std::string> warnings;
};

// Reads the reports of ptxas, nvlink, nvJitLink and `cuobjdump -res-usage` out of a build log.
// Shared memory stays as printed, with the system's part of it in reserved_shared_bytes.
// Throws on wrapped records and on input past a limit; `origin` names the log in the error.
class LogReader {
public:
  explicit LogReader(std::string origin);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;
  ~LogReader();

  void feed(std::string_view piece);
  LogReading finish();

private:
  class State;
  std::unique_ptr<State> state_;
};

// Reads a log for comparing builds: shared_bytes is the kernel's own, whichever tool reported it.
LogReading read_log(std::string_view text);

} // namespace callcost
