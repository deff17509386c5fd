#pragma once

#include "model/job.hpp"

namespace callcost {

// Keeps standard output for events. What a user's kernel or host code prints goes nowhere: it would
// be taken for events, and a million threads can print a great deal.
void claim_standard_output();

void emit(const Event& event);

// Safe in a signal handler. `line` is an event that to_line has spelled.
[[noreturn]] void emit_and_exit(std::string_view line);

// Call often during long work; it emits about once a second.
void beat();

} // namespace callcost
