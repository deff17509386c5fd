#include "cpu/watchdog.hpp"

#include "events.hpp"

#include <fmt/core.h>
#include <sys/time.h>

#include <atomic>
#include <csignal>

namespace callcost {
namespace {

std::atomic<const Watchdog*> armed;

// Processor time, so that a busy machine makes no kernel hang.
void set_timer(double seconds) {
  const auto microseconds = static_cast<long>(seconds * 1e6);
  const itimerval timer{.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

void catch_signals(void (*handler)(int)) {
  // A kernel that overflowed the stack has left the handler none.
  static std::array<std::byte, 1 << 16> spare;
  const stack_t stack{.ss_sp = spare.data(), .ss_size = spare.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) {
    sigaction(signal, &action, nullptr);
  }
}

} // namespace

Watchdog::Watchdog(const std::string& candidate, double timeout_seconds, const char* what)
    : timeout_seconds_(timeout_seconds) {
  const auto failure = [&](const std::string& cause) {
    return format_event({.kind = EventKind::failed, .name = candidate, .message = cause});
  };
  crashed_ = failure(fmt::format("{} crashed: a bad address, a division by zero or a trap", what));
  hung_ = failure(
      fmt::format("{} hung: one launch ran past the --timeout of {} s", what, timeout_seconds));
  catch_signals(on_signal);
}

void Watchdog::arm() const {
  armed = this;
  set_timer(timeout_seconds_);
}

void Watchdog::disarm() {
  set_timer(0);
  armed = nullptr;
}

void Watchdog::on_signal(int signal) {
  if (const auto* watchdog = armed.load()) {
    emit_and_exit(signal == SIGPROF ? watchdog->hung_ : watchdog->crashed_);
  }
  static_cast<void>(std::raise(signal));
}

} // namespace callcost
