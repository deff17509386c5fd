#include "host/runtime_process.hpp"

#include "model/error.hpp"
#include "system/interrupt.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <iterator>
#include <sstream>

namespace callcost {
namespace {

using AnswerLines = std::map<std::string, std::string>; // by their first word

std::string format_plan(const TimingPlan& plan) {
  auto text = fmt::format("{}\n", plan.candidates.size());
  for (const auto& timed : plan.candidates) {
    text += fmt::format("{} {:d}\n", timed.size, timed.is_plain);
  }
  for (const auto index : plan.sequence) {
    text += fmt::format("{}\n", index);
  }
  return text;
}

AnswerLines by_first_word(const std::string& output) {
  AnswerLines lines;
  std::istringstream stream(output);
  for (std::string line; std::getline(stream, line);) {
    if (const auto space = line.find(' '); space != std::string::npos) {
      lines[line.substr(0, space)] = line.substr(space + 1);
    }
  }
  return lines;
}

std::vector<double> numbers_in(AnswerLines& lines, const std::string& word, std::size_t count) {
  std::istringstream stream(lines[word]);
  std::vector<double> numbers{std::istream_iterator<double>(stream), {}};
  if (numbers.size() != count) {
    throw LostRow{Status::failed, "its process ended without giving its " + word};
  }
  return numbers;
}

// A runtime that dies can print pages, and opens with the cause.
std::string first_words_of(const std::string& said) {
  std::string words;
  std::istringstream stream(said);
  for (std::string word; words.size() < 300 && stream >> word;) {
    words += " " + word;
  }
  return words.empty() ? "" : ", and said:" + words;
}

void require_success(const Finished& finished, const AnswerLines& lines, double timeout_seconds) {
  for (const auto& [word, status] :
       {std::pair("wrong", Status::wrong), std::pair("unavailable", Status::unavailable),
        std::pair("failed", Status::failed)}) {
    if (lines.contains(word) && !finished.succeeded()) {
      throw LostRow{status, lines.at(word) + first_words_of(finished.errors)};
    }
  }
  if (finished.ending == Finished::Ending::timed_out) {
    throw LostRow{Status::failed,
                  fmt::format("its process stopped answering for {} s; --timeout allows longer",
                              timeout_seconds)};
  }
  if (!finished.succeeded()) {
    // The JVM reports on standard output that it cannot start.
    const bool never_began = !lines.contains("first_call_ns");
    throw LostRow{Status::failed,
                  "its process " + finished.how_it_ended() +
                      first_words_of(finished.errors + (never_began ? finished.output : ""))};
  }
}

} // namespace

ProcessAnswer run_runtime_process(const RuntimeProcess& runtime, const TimingPlan& plan,
                                  const Path& scratch, double timeout_seconds) {
  Process process{.arguments = runtime.command,
                  .folder = scratch,
                  .environment = runtime.environment,
                  .silence_limit = std::chrono::duration<double>(timeout_seconds),
                  .input = absolute(scratch / "plan")};
  write_file(process.input, format_plan(plan));
  for (const auto& variable : runtime.cache_variables) {
    process.environment[variable] = absolute(scratch);
  }
  Finished finished;
  try {
    finished = run_process(process);
  } catch (const Error& error) {
    throw LostRow{Status::failed, error.what()};
  }
  stop_if_interrupted();
  auto lines = by_first_word(finished.output);
  require_success(finished, lines, timeout_seconds);

  const auto number = [&](const std::string& word) { return numbers_in(lines, word, 1).front(); };
  ProcessAnswer answer{{number("first_call_ns")}, lines["runtime"], lines["device"]};
  if (plan.sequence.empty()) {
    return answer;
  }
  answer.calls = numbers_in(lines, "calls", plan.candidates.size());
  answer.batch_ns = numbers_in(lines, "times_ns", plan.sequence.size());
  answer.run.warm_up_ns = number("warm_up_ns");
  answer.run.lost_share = number("lost_share");
  answer.run.is_settled = number("settled") != 0;
  if (lines.contains("compilations")) {
    answer.run.compilations = static_cast<std::int64_t>(number("compilations"));
    answer.run.compilations_while_timed =
        static_cast<std::int64_t>(number("compilations_while_timed"));
  }
  return answer;
}

} // namespace callcost
