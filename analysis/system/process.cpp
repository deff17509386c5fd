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
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>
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

std::vector<std::string> environment_with(const std::map<std::string, std::string>& added) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!added.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : added) {
    if (!value.empty()) {
      entries.push_back(fmt::format("{}={}", name, value));
    }
  }
  return entries;
}

// The name of a variable that one child and all its descendants inherit. A process group would
// miss Ninja's children, which have their own, and would cut the child off from Ctrl-Z and sudo's
// prompt.
std::string new_family_mark() {
  static std::atomic<int> count = 0;
  return fmt::format("CALLCOST_CHILD_{}_{}_{}", getpid(), Clock::now().time_since_epoch().count(),
                     ++count);
}

// False if no process has the mark.
bool signal_family(const std::string& mark, int signal) {
  bool found = false;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
    const auto id = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    std::ifstream variables(id > 0 ? entry.path() / "environ" : Path());
    for (std::string variable; std::getline(variables, variable, '\0');) {
      found |= variable == mark + "=1" && kill(id, signal) == 0;
    }
  }
  return found;
}

// A child process that never outlives its owner: an exception on the way kills and reaps it.
class Child {
public:
  Child(const Process& process, const Path& tmpdir, Descriptor output, Descriptor errors) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!process.shares_streams) {
      posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, process.input.c_str(), O_RDONLY, 0);
      posix_spawn_file_actions_adddup2(&actions, output.number(), STDOUT_FILENO);
      posix_spawn_file_actions_adddup2(&actions, errors.number(), STDERR_FILENO);
    }
    if (!process.folder.empty()) {
      posix_spawn_file_actions_addchdir_np(&actions, process.folder.c_str());
    }
    auto arguments = process.arguments;
    auto added = process.environment;
    added[mark_] = "1";
    if (!tmpdir.empty()) {
      added["TMPDIR"] = tmpdir;
    }
    auto environment = environment_with(added);
    // callcost ignores SIGPIPE, which a child would inherit.
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    // Ninja answers SIGHUP even under nohup, so there a child must be out of the shell's reach.
    posix_spawnattr_setflags(&attributes, is_under_nohup()
                                              ? POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID
                                              : POSIX_SPAWN_SETSIGDEF);
    const int failure =
        posix_spawnp(&id_, arguments.at(0).c_str(), &actions, &attributes,
                     null_terminated(arguments).data(), null_terminated(environment).data());
    posix_spawnattr_destroy(&attributes);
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

  // An interrupt ends the wait.
  int wait() {
    int status = 0;
    while (id_ != 0 && !interrupted()) {
      id_ = wait4(id_, &status, 0, &usage_) < 0 && errno == EINTR ? id_ : 0;
    }
    return status;
  }

  // nvcc does not pass a signal on to its tools, so each descendant gets its own.
  void stop(int signal) {
    using namespace std::chrono_literals;
    const auto started = Clock::now();
    // Two scans must find nothing, since a process shows no environment while it starts another
    // program.
    for (int empty_scans = 0; empty_scans < 2 && Clock::now() < started + 30s;) {
      if (id_ != 0) {
        kill(id_, signal);
        id_ = waitpid(id_, nullptr, WNOHANG) == 0 ? id_ : 0;
      }
      empty_scans = signal_family(mark_, signal) || id_ != 0 ? 0 : empty_scans + 1;
      std::this_thread::sleep_for(10ms);
      signal = signal == SIGKILL || Clock::now() > started + 2s ? SIGKILL : 0;
    }
    id_ = 0;
  }

  [[nodiscard]] double processor_seconds() const {
    return static_cast<double>(usage_.ru_utime.tv_sec + usage_.ru_stime.tv_sec) +
           static_cast<double>(usage_.ru_utime.tv_usec + usage_.ru_stime.tv_usec) / 1e6;
  }

private:
  CleanupGuard guard_;
  std::string mark_ = new_family_mark();
  pid_t id_ = 0;
  rusage usage_{};
};

// A tool's own TMPDIR. When that fills up, nvcc's tools leave cut files without a word, the next
// tool blames its input, and nvcc deletes the evidence. So the room is watched while they run.
class ToolScratch {
public:
  ToolScratch() { last_write_time(path(), unused_); }

  [[nodiscard]] const Path& path() const { return folder_.path(); }

  void watch() {
    std::error_code unknown;
    // A file system with no limit reports a size of 0.
    if (const auto room = space(path(), unknown); room.capacity > 0) {
      least_free_bytes_ = std::min(least_free_bytes_, room.available);
    }
  }

  // Throws if the failure may be the folder's.
  void explain_failure(const Path& tool, const Finished& finished) const {
    // nvcc needs a quarter of this for the smallest source.
    constexpr std::uintmax_t least_useful_bytes = 16 << 20;
    const bool was_used = last_write_time(path()) != unused_;
    folder_.require_room();
    const auto says = [&](int cause) {
      return finished.errors.find(std::generic_category().message(cause)) != std::string::npos;
    };
    const auto failure = fmt::format("{} {}", tool.filename().string(), finished.how_it_ended());
    const auto* remedy = "Make room there, or set TMPDIR to a folder that has more.";
    if (was_used && least_free_bytes_ < least_useful_bytes) {
      throw tool_failed(fmt::format("the temporary folder {} is full: it had {} KiB free when {}",
                                    users_temporary_folder(), least_free_bytes_ >> 10, failure),
                        remedy);
    }
    if (says(ENOSPC) || says(EDQUOT)) {
      throw tool_failed(fmt::format("{}, since the disk or your quota is full: that of its output, "
                                    "or of the temporary folder {}",
                                    failure, users_temporary_folder()),
                        remedy);
    }
  }

private:
  TemporaryFolder folder_;
  // The folder's date until the tool makes a file in it.
  std::filesystem::file_time_type unused_ = last_write_time(path()) - std::chrono::hours(1);
  std::uintmax_t least_free_bytes_ = UINTMAX_MAX;
};

} // namespace

Moment seconds_from_now(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

double seconds_until(Moment moment) {
  return std::chrono::duration<double>(moment - Clock::now()).count();
}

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
  std::optional<ToolScratch> scratch;
  if (!process.keeps_users_tmpdir) {
    scratch.emplace();
  }
  auto output = make_pipe();
  auto errors = make_pipe();
  Child child(process, scratch ? scratch->path() : Path(), std::move(output.writer),
              std::move(errors.writer));

  Finished finished;
  std::array<pollfd, 2> streams{
      {{output.reader.number(), POLLIN, 0}, {errors.reader.number(), POLLIN, 0}}};
  std::vector<char> piece(std::size_t{1} << 16);
  auto last_heard = Clock::now();
  while (streams[0].fd >= 0 || streams[1].fd >= 0) {
    constexpr int patience_ms = 100;
    const bool ready = poll(streams.data(), streams.size(), patience_ms) > 0;
    if (scratch) {
      scratch->watch();
    }
    if (!ready && interrupted()) {
      break;
    }
    if ((!ready && process.silence_limit && Clock::now() - last_heard > *process.silence_limit) ||
        (process.deadline && Clock::now() > *process.deadline)) {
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
  const int status = child.wait();
  if (interrupted()) {
    child.stop(SIGTERM);
    finished.ending = Finished::Ending::interrupted;
    return finished;
  }
  finished.processor_seconds = child.processor_seconds();
  finished.ending = WIFEXITED(status) ? Finished::Ending::exited : Finished::Ending::signalled;
  finished.status = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
  if (scratch && !finished.succeeded()) {
    scratch->explain_failure(process.arguments[0], finished);
  }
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
