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

EventFile::EventFile(const std::string& path) {
  channel = std::fopen(path.c_str(), "we");
  if (channel == nullptr) {
    _exit(1);
  }
}

EventFile::~EventFile() { std::fclose(channel); }

void emit(MessageKind kind, const std::string& text) {
  if (!send_message(kind, text, channel)) {
    _exit(1);
  }
}

void emit(const Event& event) { emit(MessageKind::event, to_line(event)); }

void give_up(const std::string& cause) {
  emit_and_exit(format_message(MessageKind::failed, cause));
}

std::string format_event(const Event& event) {
  return format_message(MessageKind::event, to_line(event));
}

void emit_and_exit(std::string_view formatted) {
  _exit(write(fileno(channel), formatted.data(), formatted.size()) < 0 ? 2 : 1);
}

void beat() {
  using Clock = std::chrono::steady_clock;
  static auto last = Clock::now();
  if (Clock::now() - last > std::chrono::seconds(1)) {
    emit(MessageKind::beat, "");
    last = Clock::now();
  }
}

} // namespace callcost
