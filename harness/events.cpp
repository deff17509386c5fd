#include "events.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdio>

namespace callcost {
namespace {

std::FILE* channel = nullptr;

} // namespace

void claim_standard_output() {
  channel = fdopen(dup(STDOUT_FILENO), "w");
  if (channel == nullptr || std::freopen("/dev/null", "w", stdout) == nullptr) {
    _exit(1);
  }
}

void emit(const Event& event) {
  // Nobody is listening any more, so the GPU should not be kept busy.
  if (std::fputs(to_line(event).c_str(), channel) < 0 || std::fflush(channel) != 0) {
    _exit(1);
  }
}

void emit_and_exit(std::string_view line) {
  _exit(write(fileno(channel), line.data(), line.size()) < 0 ? 2 : 1);
}

void beat() {
  using Clock = std::chrono::steady_clock;
  static auto last = Clock::now();
  if (Clock::now() - last > std::chrono::seconds(1)) {
    emit({.kind = "beat"});
    last = Clock::now();
  }
}

} // namespace callcost
