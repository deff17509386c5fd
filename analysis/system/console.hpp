#pragma once

#include <string>
#include <string_view>

namespace callcost {

// Notes, warnings and progress go to standard error, so that standard output holds only the result.
void note(const std::string& message);
void warn(const std::string& message);
// Rewrites one line on a terminal. Elsewhere it prints a line every few seconds.
void progress(const std::string& message);

// What print throws once the reader of standard output has gone.
struct ClosedPipe : std::exception {};

void print(std::string_view text);

} // namespace callcost
