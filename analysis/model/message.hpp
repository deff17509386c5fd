#pragma once

// How a measuring child process reports to callcost: the harness, a runtime process of `host`, or a
// program of `phases`. system/child_client.hpp is the other end.
//
// A message is one line of standard output: "callcost-KIND TEXT". Other lines are passed over,
// since runtimes print too. The children of `host` and `phases` are built with this header on the
// user's machine, so it uses C++17's standard library alone.

#include <algorithm>
#include <array>
#include <cstdio>
#include <sstream>
#include <string>
#include <vector>

namespace callcost {

enum class MessageKind {
  beat, // the child is alive
  // The child gives up with one of these three. The text says why, and it then exits with 1.
  wrong,
  unavailable,
  failed,
  event,        // of the harness: an Event in JSON
  device,       // what the child runs on, or could run on
  runtime,      // the runtime's name and version
  first_call,   // its time in ns
  warm_up,      // its time in ns, 1 if it settled, and the share of time lost to other programs
  compilations, // how often the JIT compiled in the warm-up, and while it was timed
  calls,        // how many make a batch, for each candidate
  times,        // in ns
};

// As messages spell the kinds, in the order above.
inline constexpr std::array message_marks{
    "callcost-beat ",    "callcost-wrong ",        "callcost-unavailable ", "callcost-failed ",
    "callcost-event ",   "callcost-device ",       "callcost-runtime ",     "callcost-first-call ",
    "callcost-warm-up ", "callcost-compilations ", "callcost-calls ",       "callcost-times "};

// Stands for a newline within a message's text.
inline constexpr char message_newline = '\v';

// The message starts a new line, since the runtime may have printed half of one.
inline std::string format_message(MessageKind kind, std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  std::replace(text.begin(), text.end(), '\n', message_newline);
  return '\n' + (message_marks.at(static_cast<std::size_t>(kind)) + text) + '\n';
}

// False if nobody is listening.
inline bool send_message(MessageKind kind, const std::string& text, std::FILE* channel = stdout) {
  return std::fputs(format_message(kind, text).c_str(), channel) >= 0 && std::fflush(channel) == 0;
}

// Through a stream, since printf would follow the locale that a runtime has set.
inline void send_numbers(MessageKind kind, const std::vector<double>& numbers) {
  std::ostringstream text;
  text.precision(17);
  for (const double number : numbers) {
    text << number << ' ';
  }
  send_message(kind, text.str());
}

} // namespace callcost
