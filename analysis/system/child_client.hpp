#pragma once

// Runs a child process that reports in the messages of model/message.hpp.

#include "model/message.hpp"
#include "model/status.hpp"
#include "system/process.hpp"

namespace callcost {

// Why a child gave no usable answer. It costs the rows that the child measures, and nothing more.
struct ChildFailure : std::runtime_error {
  ChildFailure(Status how, const std::string& reason) : runtime_error(reason), status(how) {}

  Status status;
};

struct ChildReply {
  Finished finished; // its `output` holds the lines that were not messages
  std::map<MessageKind, std::vector<std::string>> messages;

  // The text of the last message of that kind, or nothing.
  [[nodiscard]] std::string text(MessageKind kind) const;
  // Throws ChildFailure unless the child succeeded, and sent that many numbers.
  [[nodiscard]] std::vector<double> numbers(MessageKind kind, std::size_t count) const;
  // The reason that the child gave, or else how it ended, with what else it printed.
  [[nodiscard]] ChildFailure
  failure(const std::string& subject = "its process",
          const std::string& if_timed_out = ". If it is only slow, raise --timeout.") const;
};

// The child is killed once it has been silent for `timeout_seconds`. The text of each `event` goes
// to `on_event` as it comes, and is not kept. Throws only as run_process does.
ChildReply run_child(Process process, double timeout_seconds,
                     const std::function<void(std::string_view)>& on_event = {});

// The same for messages that were left in a file.
ChildReply read_messages(std::string_view text,
                         const std::function<void(std::string_view)>& on_event);

} // namespace callcost
