#include "replay/build_launcher.hpp"

#include "system/files.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

std::size_t loads_that_fit(const StoppedProgram& program, const Candidate& candidate,
                           std::uint64_t cubin_bytes) {
  constexpr std::uint64_t most_for_all = std::uint64_t{1} << 29;
  std::uint64_t bytes = cubin_bytes;
  for (const auto& copy : candidate.symbol_copies) {
    bytes += copy.size;
  }
  const auto room = std::min(most_for_all, program.gpu.free_bytes() / 4);
  return std::max<std::uint64_t>(room / program.stop.candidates.size() / bytes, 1);
}

} // namespace

BuildLauncher::BuildLauncher(const StoppedProgram& program, const Candidate& candidate)
    : program_(program), candidate_(candidate), cubin_(read_file(candidate.cubin)),
      most_loads_(loads_that_fit(program, candidate, cubin_.size())), undoing_(program.gpu) {
  check_doubtful_variables();
  BuildLauncher::reload();
}

// Static variables of one name in several sources cannot always be told apart between builds. That
// does no harm if they hold the same, and the kernel writes none of them.
void BuildLauncher::check_doubtful_variables() const {
  const auto& copies = candidate_.symbol_copies;
  const auto contents = [&](const SymbolCopy& copy) {
    return download(program_.map.variable_addresses[copy.symbol], copy.size);
  };
  for (const auto& copy : copies) {
    const auto region = program_.map.variable_regions[copy.symbol];
    for (const auto& other : copies) {
      if (&other != &copy && (other.mangled == copy.mangled || other.symbol == copy.symbol) &&
          ((region && program_.memory.is_written(*region)) || contents(copy) != contents(other))) {
        throw tool_failed(
            fmt::format("several variables are named {}, and it is not known which of "
                        "this build's stands for which of the program's",
                        program_.stop.variables[copy.symbol].name),
            "");
      }
    }
  }
}

void BuildLauncher::reload() {
  loads_.push_back(load_module(cubin_));
  if (loads_.size() > most_loads_) {
    loads_.pop_front();
  }
  function_ = function_in(loads_.back(), candidate_.symbol);
  program_.launch.prepare(function_);
  for (const auto& region : program_.map.variable_regions) {
    if (region) {
      placement_[*region] = 0;
    }
  }
  for (const auto& copy : candidate_.symbol_copies) {
    const auto address = global_in(loads_.back(), copy.mangled).address;
    check(driver().cuMemcpyDtoD(address, program_.map.variable_addresses[copy.symbol], copy.size),
          "copy a variable");
    if (const auto region = program_.map.variable_regions[copy.symbol]) {
      placement_[*region] = address;
    }
  }
  undoing_.assign(program_.memory.undoing(placement_));
}

std::vector<std::string> BuildLauncher::differences() {
  undoing_.assign(program_.memory.undoing(placement_));
  restore();
  launch();
  program_.gpu.await_all(candidate_.name);
  return program_.memory.differences(placement_);
}

} // namespace callcost
