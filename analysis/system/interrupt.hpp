#pragma once

// A signal ends callcost at once, unless one of the two guards here lives. Then it only sets
// interrupted(). Guards may nest, and any thread may hold one.

namespace callcost {

// Takes over the signals that ask a process to end, and turns SIGPIPE into a failed write.
void handle_signals();

bool is_under_nohup();

// Held by whatever has a child process or a temporary file to clear away. A signal that came
// meanwhile ends the process when the last guard goes.
class CleanupGuard {
public:
  CleanupGuard();
  CleanupGuard(const CleanupGuard&) = delete;
  CleanupGuard& operator=(const CleanupGuard&) = delete;
  ~CleanupGuard();
};

// Held by a command that saves what it has measured. The command answers for the signal itself,
// with ExitCode::interrupted.
class InterruptGuard {
public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();
};

// Acts as if the signal had come.
void interrupt(int signal);

bool interrupted();

// Unwinds to main, for work of which nothing is worth saving.
void stop_if_interrupted();

} // namespace callcost
