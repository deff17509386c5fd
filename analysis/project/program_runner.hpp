#pragma once

// Runs the user's command once, with another program in place of theirs, and traces its kernels.

#include "model/project.hpp"
#include "system/toolkit.hpp"

#include <map>
#include <optional>
#include <set>

namespace callcost {

struct UserCommand {
  Words words;
  Path input; // for standard input; empty for none
  Words compared_files;
};

// The launches of one kernel that had the same block size, shared memory and registers.
struct LaunchShape {
  double total_ns = 0;
  std::int64_t block_size = 0;
  std::int64_t dynamic_shared_bytes = 0;
  std::int64_t registers = 0;
};

struct KernelTrace {
  std::int64_t launches = 0;
  double total_ns = 0;
  LaunchShape slowest; // the shape whose launches took most time
};

struct ProgramRun {
  std::string ending;               // as in "exited with 0"
  std::string last_words;           // the last line of its standard error
  std::optional<std::string> fault; // why its times cannot be used
  // Standard output and each compared file; empty for a file that it did not write.
  std::map<std::string, std::optional<std::string>> outputs;
  std::map<std::string, KernelTrace> kernels; // by stable_name
  std::set<std::int64_t> devices;
  double seconds = 0;
  bool has_succeeded = false;
};

class ProgramRunner {
public:
  // `binaries` are one or two programs, or shared libraries. Throws unless a word of the command
  // is one of those programs. Whether it loads one of those libraries shows only when it runs.
  ProgramRunner(UserCommand command, const std::vector<Path>& binaries, Toolkit toolkit);

  // The library that records a program's launches. The first call builds it, against the CUPTI of
  // the program's toolkit, or throws with the command that installs one.
  const Path& tracer() const;

  // The program is stopped once it has been silent for `patience_seconds`.
  [[nodiscard]] ProgramRun run(const Path& binary, std::optional<double> patience_seconds) const;

private:
  UserCommand command_;
  Toolkit toolkit_;
  mutable Path tracer_;
  std::vector<std::size_t> program_words_; // the indices of the words that name the program
  std::vector<Path> libraries_;
};

} // namespace callcost
