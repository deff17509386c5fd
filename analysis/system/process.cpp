#include "system/process.hpp"

#include "model/error.hpp"
#include "system/interrupt.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <sstream>
#include <utility>

namespace callcost {
namespace {

using Clock = std::chrono::steady_clock;

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw tool_failed("cannot make a pipe: " + system_cause(), "Raise the limit: ulimit -n.");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_of(const Process& process) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!process.environment.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : process.environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

// Never outlives its owner: an exception on the way kills and reaps it.
class Child {
public:
  Child(const Process& process, Descriptor output, Descriptor errors) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, process.input.c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors.number(), STDERR_FILENO);
    if (!process.folder.empty()) {
      posix_spawn_file_actions_addchdir_np(&actions, process.folder.c_str());
    }
    auto arguments = process.arguments;
    auto environment = environment_of(process);
    const int failure =
        posix_spawnp(&id_, arguments.at(0).c_str(), &actions, nullptr,
                     null_terminated(arguments).data(), null_terminated(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
      errno = failure;
      throw tool_failed(fmt::format("cannot start {}: {}", arguments[0], system_cause()),
                        "Check that it is installed, and that you may run it.");
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ != 0) {
      stop(SIGKILL);
    }
  }

  int wait() {
    int status = 0;
    while (wait4(id_, &status, 0, &usage_) < 0 && errno == EINTR) {
    }
    id_ = 0;
    return status;
  }

  void stop(int signal) {
    kill(id_, signal);
    wait();
  }

  [[nodiscard]] double processor_seconds() const {
    return static_cast<double>(usage_.ru_utime.tv_sec + usage_.ru_stime.tv_sec) +
           static_cast<double>(usage_.ru_utime.tv_usec + usage_.ru_stime.tv_usec) / 1e6;
  }

private:
  pid_t id_ = 0;
  rusage usage_{};
};

} // namespace

std::string Finished::how_it_ended() const {
  switch (ending) {
  case Ending::exited:
    return fmt::format("exited with {}", status);
  case Ending::signalled:
    return fmt::format("was killed by signal {} ({})", status, strsignal(status));
  case Ending::timed_out:
    return "stopped answering";
  case Ending::interrupted:
    break;
  }
  return "was interrupted";
}

Finished run_process(const Process& process) {
  auto output = make_pipe();
  auto errors = make_pipe();
  Child child(process, std::move(output.writer), std::move(errors.writer));

  Finished finished;
  std::array<pollfd, 2> streams{
      {{output.reader.number(), POLLIN, 0}, {errors.reader.number(), POLLIN, 0}}};
  std::vector<char> piece(std::size_t{1} << 16);
  auto last_heard = Clock::now();
  while (streams[0].fd >= 0 || streams[1].fd >= 0) {
    constexpr int patience_ms = 100;
    const bool ready = poll(streams.data(), streams.size(), patience_ms) > 0;
    if (!ready && interrupted()) {
      break;
    }
    if (!ready && process.silence_limit && Clock::now() - last_heard > *process.silence_limit) {
      child.stop(SIGKILL);
      finished.ending = Finished::Ending::timed_out;
      return finished;
    }
    for (auto& stream : streams) {
      if (!ready || stream.revents == 0) {
        continue;
      }
      const auto size = read(stream.fd, piece.data(), piece.size());
      if (size <= 0) {
        stream.fd = -1;
        continue;
      }
      const std::string_view text(piece.data(), static_cast<std::size_t>(size));
      if (&stream != streams.data()) {
        finished.errors += text;
      } else if (process.on_output) {
        process.on_output(text);
      } else {
        finished.output += text;
      }
      last_heard = Clock::now();
    }
    if (interrupted()) {
      break;
    }
  }
  if (interrupted()) {
    // SIGTERM lets Ninja stop its own children.
    child.stop(SIGTERM);
    finished.ending = Finished::Ending::interrupted;
    return finished;
  }
  const int status = child.wait();
  finished.processor_seconds = child.processor_seconds();
  finished.ending = WIFEXITED(status) ? Finished::Ending::exited : Finished::Ending::signalled;
  finished.status = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
  return finished;
}

std::string output_of(const Process& process) {
  auto finished = run_process(process);
  stop_if_interrupted();
  if (!finished.succeeded()) {
    throw tool_failed(quoted_command(process.arguments) + " " + finished.how_it_ended(),
                      finished.errors.empty() ? finished.output : finished.errors);
  }
  return std::move(finished.output);
}

std::string why_it_failed(const Finished& finished) {
  if (finished.ending == Finished::Ending::timed_out) {
    return "its process stopped answering. If it is only slow, raise --timeout.";
  }
  constexpr std::size_t most_shown = 400;
  const auto& errors = finished.errors;
  std::istringstream words(errors.substr(errors.size() - std::min(errors.size(), most_shown)));
  std::string said;
  for (std::string word; words >> word;) {
    said += (said.empty() ? ": " : " ") + word;
  }
  return "its process " + finished.how_it_ended() + said;
}

std::function<void(std::string_view)> by_lines(std::function<void(std::string_view)> take_line) {
  return [take = std::move(take_line), line = std::string()](std::string_view piece) mutable {
    for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      line += piece.substr(0, end);
      take(line);
      line.clear();
      piece.remove_prefix(end + 1);
    }
    line += piece;
  };
}

std::string quoted_command(const std::vector<std::string>& arguments) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
  std::string command;
  for (const auto& argument : arguments) {
    command += command.empty() ? "" : " ";
    if (!argument.empty() && argument.find_first_not_of(plain) == std::string::npos) {
      command += argument;
      continue;
    }
    command += '\'';
    for (const char letter : argument) {
      command += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    command += '\'';
  }
  return command;
}

} // namespace callcost
