#pragma once

#include "system/files.hpp"

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace callcost {

using Moment = std::chrono::steady_clock::time_point;

// A negative number gives a moment in the past.
Moment seconds_from_now(double seconds);
double seconds_until(Moment moment);

struct Process {
  std::vector<std::string> arguments;             // never seen by a shell
  Path folder;                                    // empty for the current one
  std::map<std::string, std::string> environment; // added to its own; an empty value unsets
  // Takes standard output as it comes, in place of Finished::output. If it throws, the child ends.
  std::function<void(std::string_view)> on_output;
  // The child is killed once it has printed nothing for this long.
  std::optional<std::chrono::duration<double>> silence_limit;
  std::optional<Moment> deadline; // at which the child is killed
  Path input = "/dev/null";
  // A tool gets a TMPDIR of its own, which goes when the tool does. The user's own program keeps
  // theirs, and so does one that hands its environment to something that outlives it.
  bool keeps_users_tmpdir = false;
  // The child reads and writes callcost's own standard streams, and Finished holds no text.
  bool shares_streams = false;
};

struct Finished {
  enum class Ending { exited, signalled, timed_out, interrupted };
  Ending ending = Ending::exited;
  int status = 0; // the exit code, or the signal's number
  std::string output;
  std::string errors;
  double processor_seconds = 0; // with that of the children that it waited for

  [[nodiscard]] bool succeeded() const { return ending == Ending::exited && status == 0; }
  // As in "nvcc exited with 2".
  [[nodiscard]] std::string how_it_ended() const;
};

// Throws only if the program cannot be started, or if a tool failed for want of disk space. After
// an interrupt or a time-out, nothing that the program started is left running.
Finished run_process(const Process& process);

// Standard output, or an error that quotes what the program said.
std::string output_of(const Process& process);

// Adapts a taker of whole lines, without their newline, to Process::on_output.
std::function<void(std::string_view)> by_lines(std::function<void(std::string_view)> take_line);

// A command as a person would type it into a POSIX shell. For showing, never for running.
std::string quoted_command(const std::vector<std::string>& arguments);

} // namespace callcost
