#include "model/error.hpp"
#include "system/child_client.hpp"
#include "system/lto.hpp"
#include "system/machine.hpp"
#include "system/process.hpp"

#include <doctest/doctest.h>

using namespace callcost;
using namespace std::chrono_literals;

TEST_CASE("arguments reach a child as they are, with no shell between") {
  CHECK(output_of({{"printf", "%s|", "a b", "$(id)", "*"}}) == "a b|$(id)|*|");
}

TEST_CASE("a child gets its folder and environment") {
  const TemporaryFolder folder;
  CHECK(output_of({{"pwd"}, folder.path()}) == canonical(folder.path()).string() + "\n");
  CHECK(output_of({.arguments = {"printenv", "HOME"}, .environment = {{"HOME", "x y"}}}) ==
        "x y\n");
}

TEST_CASE("each way for a child to end is told apart") {
  CHECK(run_process({{"false"}}).how_it_ended() == "exited with 1");
  CHECK(run_process({{"sh", "-c", "kill -9 $$"}}).ending == Finished::Ending::signalled);
  CHECK(run_process({.arguments = {"sleep", "5"}, .silence_limit = 50ms}).ending ==
        Finished::Ending::timed_out);
  CHECK_THROWS_AS(run_process({{"callcost-no-such-program"}}), Error);
}

TEST_CASE("a child's messages are read from among its other output") {
  const auto output = "half a line" + format_message(MessageKind::times, "1 2.5") + "chatter\n" +
                      format_message(MessageKind::event, "{}\n") +
                      format_message(MessageKind::runtime, "two\nlines");
  std::string events;
  const auto reply = run_child({{"printf", "%s", output}}, 60, [&](auto text) { events += text; });
  CHECK(reply.numbers(MessageKind::times, 2) == std::vector{1.0, 2.5});
  CHECK(reply.text(MessageKind::runtime) == "two\nlines");
  CHECK(events == "{}");
  CHECK_THROWS_WITH(static_cast<void>(reply.numbers(MessageKind::times, 3)),
                    "its process exited with 0 before it had given its results");
}

TEST_CASE("a child's failure is its own reason, or else how it ended and what it printed") {
  const auto failure = [](const char* script, double timeout_seconds = 60) {
    return run_child({{"sh", "-c", script}}, timeout_seconds).failure();
  };
  const auto wrong = failure("echo callcost-wrong the sum is off; exit 1");
  CHECK(wrong.status == Status::wrong);
  CHECK(std::string(wrong.what()) == "the sum is off");
  CHECK(std::string(failure("echo no heap; exit 2").what()) ==
        "its process exited with 2, and said: no heap");
  const std::string pages = failure("seq 1000 >&2; exit 2").what();
  CHECK(pages.find(" 30 ... 971 ") != std::string::npos);
  CHECK(std::string(failure("sleep 5", 0.05).what()).ends_with("raise --timeout."));
}

TEST_CASE("a tool's temporary files go with it") {
  auto file = output_of({{"mktemp"}});
  file.pop_back();
  CHECK(file.starts_with(TemporaryFolder::prefix()));
  CHECK_FALSE(exists(Path(file)));
}

TEST_CASE("a time-out ends the child's children, even in a session of their own") {
  const auto finished = run_process(
      {.arguments = {"sh", "-c", "setsid sleep 60 & echo $!; wait"}, .silence_limit = 500ms});
  const Path process = "/proc/" + std::to_string(std::stoi(finished.output));
  // One that has ended but is not yet reaped has no program.
  CHECK_FALSE(exists(process / "exe"));
}

TEST_CASE("lines are joined across pieces") {
  std::vector<std::string> lines;
  auto take = by_lines([&](std::string_view line) { lines.emplace_back(line); });
  take("one\ntw");
  take("o\n\nrest");
  CHECK(lines == std::vector<std::string>{"one", "two", ""});
}

TEST_CASE("a shown command means the same to a shell") {
  const auto command = quoted_command({"printf", "%s|", "it's", "$HOME", ""});
  CHECK(output_of({{"sh", "-c", command}}) == "it's|$HOME||");
}

TEST_CASE("writing goes through a link, and names a missing folder") {
  const TemporaryFolder folder;
  write_file(folder.path() / "real", "old");
  create_symlink(folder.path() / "real", folder.path() / "link");
  write_file(folder.path() / "link", "new");
  CHECK(read_file(folder.path() / "real") == "new");
  CHECK_THROWS_AS(require_writable(folder.path() / "absent/file"), Error);
  CHECK_THROWS_AS(require_writable(folder.path()), Error);
}

TEST_CASE("the last register cap reaches an LTO link, however it is spelt") {
  using Words = std::vector<std::string>;
  const auto flags = link_flags({"-maxrregcount=64", "-Xptxas", "-O2,--maxrregcount,32"});
  CHECK(flags.linker == Words{"-maxrregcount=32"});
  CHECK(flags.assembler == Words{"-O2"});
}

TEST_CASE("the memory that is available is the least that the host and any control group leave") {
  const TemporaryFolder root;
  const auto put = [&](const char* file, const char* text) {
    create_directories((root.path() / file).parent_path());
    write_file(root.path() / file, text);
  };
  put("proc/meminfo", "MemTotal: 99 kB\nMemAvailable: 10 kB\n");
  put("proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  put("sys/fs/cgroup/job/step/memory.current", "1\n");
  CHECK(available_memory_bytes(root.path()) == 10240);
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/memory.current", "1000\n");
  CHECK(available_memory_bytes(root.path()) == 4000);
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "300\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "400\n");
  CHECK(available_memory_bytes(root.path()) == 0);
}
