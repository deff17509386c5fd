#pragma once

// Runs the user's command once, with another program in place of theirs, and traces its kernels.

#include "model/project.hpp"
#include "project/trace.hpp"
#include "system/toolkit.hpp"

#include <map>
#include <optional>

namespace callcost {

struct UserCommand {
  Words words;
  Path input; // for standard input; empty for none
  Words compared_files;
};

struct RunOptions {
  std::optional<double> patience_seconds; // the program is stopped once it is silent for this long
  bool lists_launches = false;
  Path replay_folder; // with a job, which is then done in place of tracing
};

struct ProgramRun : Trace {
  std::string ending;     // as in "exited with 0"
  std::string last_words; // the last line of its standard error
  // Standard output and each compared file; empty for a file that it did not write.
  std::map<std::string, std::optional<std::string>> outputs;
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

  [[nodiscard]] ProgramRun run(const Path& binary, const RunOptions& options) const;

private:
  UserCommand command_;
  Toolkit toolkit_;
  mutable Path tracer_;
  std::vector<std::size_t> program_words_; // the indices of the words that name the program
  std::vector<Path> libraries_;
};

} // namespace callcost
