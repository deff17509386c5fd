#include "program.hpp"

#include "../../../analysis/model/message.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iomanip>

namespace {

using callcost::MessageKind;
using Clock = std::chrono::steady_clock;

// Enough launches for a median, and enough time for an idle GPU to raise its clocks.
constexpr std::size_t least_launches = 3;
constexpr double steady_ns = 50e6;

template <typename Work> double time_ns(Work work) {
  const auto start = Clock::now();
  work();
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

// The array is paged in now, so that no phase pays for the caller's page faults. It is never freed.
void* resident_array(std::size_t bytes) {
  void* array = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (array == MAP_FAILED) {
    throw std::runtime_error("the host is out of memory; lower --elements");
  }
  return array;
}

std::ifstream opened_at_end(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) {
    throw std::runtime_error("cannot read " + path);
  }
  return file;
}

Task read_task(const std::vector<std::string>& words) {
  Task task;
  task.device = static_cast<unsigned>(std::stoul(words.at(0)));
  task.mode = words.at(1);
  task.kernel = words.at(2);
  task.count = static_cast<unsigned>(std::stoul(words.at(3)));
  auto file = opened_at_end(words.at(4));
  task.input_bytes = static_cast<std::size_t>(file.tellg());
  task.input = resident_array(task.input_bytes);
  file.seekg(0).read(static_cast<char*>(task.input),
                     static_cast<std::streamsize>(task.input_bytes));
  task.output_bytes = std::stoull(words.at(6));
  task.output = resident_array(task.output_bytes);
  std::memset(task.output, unwritten_byte, task.output_bytes);
  return task;
}

// Overwrites the last run's file, which is several times faster than making a new one.
void write_output(const Task& task, const std::string& path) {
  std::fstream file(path, std::ios::binary | std::ios::in | std::ios::out);
  file.write(static_cast<char*>(task.output), static_cast<std::streamsize>(task.output_bytes));
  if (!file.flush()) {
    throw std::runtime_error("cannot write " + path + "; give TMPDIR a folder with more room");
  }
}

// The wall time comes first. It has its own readings of the clock, around those of the phases.
std::vector<double> time_phases(Api& api) {
  std::vector<double> times(6);
  times[0] = time_ns([&] {
    times[1] = time_ns([&] { api.setup(); });
    times[2] = time_ns([&] { api.copy_in(); });
    times[3] = time_ns([&] { api.kernel(); });
    times[4] = time_ns([&] { api.copy_out(); });
    times[5] = time_ns([&] { api.release(); });
  });
  return times;
}

// The API is set up a second time for this, so that the timed job is not interrupted by it.
double time_steady_kernel(Api& api) {
  api.setup();
  api.copy_in();
  std::vector<double> times;
  for (double spent_ns = 0; times.size() < least_launches || spent_ns < steady_ns;) {
    spent_ns += times.emplace_back(time_ns([&] { api.kernel(); }));
  }
  api.release();
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void list_devices() {
  for (const auto& device : make_api({})->devices()) {
    std::ostringstream text;
    text << device.platform << '\t' << device.kind << '\t' << device.name << '\t' << device.driver
         << '\t' << std::hex << std::setfill('0');
    for (const unsigned byte : device.uuid) {
      text << std::setw(2) << byte;
    }
    send_message(MessageKind::device, text.str());
  }
}

void run_task(const std::vector<std::string>& words) {
  const auto task = read_task(words);
  const auto api = make_api(task);
  auto times = time_phases(*api);
  write_output(task, words.at(5));
  if (words.at(7) == "steady") {
    times.push_back(time_steady_kernel(*api));
  }
  send_numbers(MessageKind::times, times);
}

} // namespace

std::string read_whole(const std::string& path) {
  auto file = opened_at_end(path);
  std::string bytes(static_cast<std::size_t>(file.tellg()), '\0');
  file.seekg(0).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

int main(int count, char** arguments) {
  // A runtime that hangs must not outlive an interrupted measurement.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    const std::vector<std::string> words(arguments + 1, arguments + count);
    if (words.at(0) == "devices") {
      list_devices();
    } else {
      run_task(words);
    }
    return 0;
  } catch (const std::exception& error) {
    send_message(MessageKind::failed, error.what());
    return 1;
  }
}
