#include "system/child_client.hpp"

#include <iterator>

namespace callcost {
namespace {

// A runtime that dies can print pages. The JVM opens with the cause, and others end with it.
std::string quote_briefly(const std::string& printed) {
  constexpr std::size_t most_words_at_each_end = 30;
  std::istringstream stream(printed);
  std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
  if (words.size() > 2 * most_words_at_each_end + 1) {
    words.erase(words.begin() + most_words_at_each_end + 1, words.end() - most_words_at_each_end);
    words[most_words_at_each_end] = "...";
  }
  std::string quote;
  for (const auto& word : words) {
    quote += (quote.empty() ? ", and said: " : " ") + word.substr(0, 200);
  }
  return quote;
}

// The arguments must outlive the reader.
std::function<void(std::string_view)>
message_reader(decltype(ChildReply::messages)& messages, std::string& other_lines,
               const std::function<void(std::string_view)>& on_event) {
  return by_lines([&](std::string_view line) {
    const auto* mark = std::ranges::find_if(
        message_marks, [&](const char* each) { return line.starts_with(each); });
    if (mark == message_marks.end()) {
      other_lines.append(line).append(line.empty() ? "" : "\n");
      return;
    }
    const auto kind = static_cast<MessageKind>(mark - message_marks.begin());
    line.remove_prefix(line.find(' ') + 1);
    if (kind == MessageKind::event && on_event) {
      on_event(line);
    } else if (kind != MessageKind::beat) {
      std::ranges::replace(messages[kind].emplace_back(line), message_newline, '\n');
    }
  });
}

} // namespace

std::string ChildReply::text(MessageKind kind) const {
  return messages.contains(kind) ? messages.at(kind).back() : "";
}

std::vector<double> ChildReply::numbers(MessageKind kind, std::size_t count) const {
  std::istringstream stream(text(kind));
  std::vector<double> values{std::istream_iterator<double>(stream), {}};
  if (!finished.succeeded() || values.size() != count) {
    throw failure();
  }
  return values;
}

ChildFailure ChildReply::failure(const std::string& subject,
                                 const std::string& if_timed_out) const {
  for (const auto& [kind, status] : {std::pair(MessageKind::wrong, Status::wrong),
                                     std::pair(MessageKind::unavailable, Status::unavailable),
                                     std::pair(MessageKind::failed, Status::failed)}) {
    if (messages.contains(kind)) {
      return {status, text(kind) + quote_briefly(finished.errors)};
    }
  }
  auto reason = subject + " " + finished.how_it_ended();
  if (finished.ending == Finished::Ending::timed_out) {
    return {Status::failed, reason + if_timed_out};
  }
  reason += finished.succeeded() ? " before it had given its results" : "";
  // The JVM reports on standard output that it cannot start.
  return {Status::failed,
          reason + quote_briefly(finished.errors + (messages.empty() ? finished.output : ""))};
}

ChildReply read_messages(std::string_view text,
                         const std::function<void(std::string_view)>& on_event) {
  ChildReply reply;
  message_reader(reply.messages, reply.finished.output, on_event)(text);
  return reply;
}

ChildReply run_child(Process process, double timeout_seconds,
                     const std::function<void(std::string_view)>& on_event) {
  ChildReply reply;
  std::string other_lines;
  process.silence_limit = std::chrono::duration<double>(timeout_seconds);
  process.on_output = message_reader(reply.messages, other_lines, on_event);
  reply.finished = run_process(process);
  reply.finished.output = other_lines;
  return reply;
}

} // namespace callcost
