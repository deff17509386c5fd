#include "experiment/cluster/shard_files.hpp"

#include "experiment/cluster/merging.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

namespace callcost {
namespace {

std::optional<std::string> why_redo(const RunResult& result, bool is_timed) {
  if (result.is_interrupted) {
    return "it was cut short";
  }
  for (const auto& variant : result.variants) {
    if (variant.status == Status::failed && !variant.lost_call) {
      return fmt::format("{} failed: {:.300}", variant.name, variant.reason.value_or(""));
    }
  }
  const auto is_static = [](const Variant& variant) { return variant.status == Status::built; };
  if (is_timed && !result.variants.empty() && std::ranges::all_of(result.variants, is_static)) {
    return "nothing in it could be timed on its node";
  }
  return std::nullopt;
}

} // namespace

std::string shard_name(int index, int count) { return fmt::format("shard-{}-of-{}", index, count); }

Path shard_file(const JobArray& array, int index, const std::string& extension) {
  return array.folder / (shard_name(index, array.count) + extension);
}

SavedShard read_saved_shard(const JobArray& array, int index) {
  const Path file = shard_file(array, index, ".json");
  if (!exists(file)) {
    return {.fault = "it left no result"};
  }
  RunResult result;
  try {
    result = parse_run_result({read_file(file), file});
  } catch (const Error&) {
    return {.fault = "its result cannot be read"};
  }
  if (!result.shard || result.shard->index != index || result.shard->count != array.count) {
    return {.fault = "its file holds another result"};
  }
  if (const auto what = difference(result.shard->identity, array.identity)) {
    return {.fault = "its result differs from this run in " + *what};
  }
  auto fault = why_redo(result, array.is_timed);
  return {std::move(result), std::move(fault)};
}

std::string end_of_log(const JobArray& array, int index) {
  constexpr std::size_t most_lines = 3;
  const Path log = shard_file(array, index, ".log");
  if (!exists(log)) {
    return "It has no log: it never started, or its node does not see the build folder.";
  }
  std::deque<std::string> last;
  read_pieces(log, by_lines([&](std::string_view line) {
                last.push_back(fmt::format("\n  {:.300}", line));
                if (last.size() > most_lines) {
                  last.pop_front();
                }
              }));
  auto text = proximate(log).string() + (last.empty() ? " is empty." : " ends:");
  for (const auto& line : last) {
    text += line;
  }
  return text;
}

} // namespace callcost
