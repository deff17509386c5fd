#pragma once

// The harness's end of the protocol in model/message.hpp.

#include "model/job.hpp"
#include "model/message.hpp"

namespace callcost {

// Keeps standard output for messages. What a user's kernel or host code prints goes nowhere, since
// a million threads can print a great deal.
void claim_standard_output();

// Sends messages to a new file while it lives. Inside a user's program, no stream is callcost's.
class EventFile {
public:
  explicit EventFile(const std::string& path);
  EventFile(const EventFile&) = delete;
  EventFile& operator=(const EventFile&) = delete;
  ~EventFile();
};

// These exit if nobody is listening any more, so that the GPU is not kept busy.
void emit(MessageKind kind, const std::string& text);
void emit(const Event& event);

// Reports why the harness cannot go on, and exits without unwinding.
[[noreturn]] void give_up(const std::string& cause);

// For a signal handler, where only emit_and_exit is safe: the event must be formatted beforehand.
std::string format_event(const Event& event);
[[noreturn]] void emit_and_exit(std::string_view formatted);

// Call often during long work. It shows about once a second that the harness is alive.
void beat();

} // namespace callcost
