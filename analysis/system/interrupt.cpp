#include "system/interrupt.hpp"

#include "model/error.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace callcost {
namespace {

std::atomic<int> signal_taken = 0;
std::atomic<int> live_guards = 0;

void die_of(int signal) {
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

} // namespace

bool is_under_nohup() {
  struct sigaction action = {};
  sigaction(SIGHUP, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

void handle_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU}) {
    if (signal != SIGHUP || !is_under_nohup()) {
      // SA_RESTART is left out, so that a signal ends a wait for a lock or a child at once.
      struct sigaction action = {};
      action.sa_handler = interrupt;
      sigaction(signal, &action, nullptr);
    }
  }
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
}

CleanupGuard::CleanupGuard() { ++live_guards; }

CleanupGuard::~CleanupGuard() {
  if (--live_guards == 0 && interrupted()) {
    die_of(signal_taken);
  }
}

InterruptGuard::InterruptGuard() { ++live_guards; }

InterruptGuard::~InterruptGuard() {
  // A closed terminal sends SIGHUP twice, and the second must not cut off the command's last words.
  if (!interrupted()) {
    --live_guards;
  }
}

void interrupt(int signal) {
  signal_taken = signal;
  if (live_guards == 0) {
    die_of(signal);
  }
}

bool interrupted() { return signal_taken != 0; }

void stop_if_interrupted() {
  if (interrupted()) {
    throw Error(ExitCode::interrupted, "interrupted", "");
  }
}

} // namespace callcost
