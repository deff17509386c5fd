#include "experiment/cluster/document.hpp"

#include "experiment/cluster/merging.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

void add_shard(Document& document, const RunResult& part, Document tables) {
  constexpr std::size_t most_named = 8;
  const auto& shard = *part.shard;
  document.emplace_back(Heading{fmt::format("Shard {} of {}{}", shard.index, shard.count,
                                            part.device ? ", on " + part.device->uuid : "")});
  if (part.variants.empty()) {
    document.emplace_back(Paragraph{"It has no variants: there are more shards than work."});
    return;
  }
  std::ranges::move(tables, std::back_inserter(document));
  if (!shard.repeated.empty()) {
    document.emplace_back(Paragraph{
        fmt::format("This shard timed {} again, so that each ratio comes from one device.",
                    shard.repeated.size() > most_named
                        ? fmt::format("{} baselines and limits", shard.repeated.size())
                        : listed({shard.repeated.begin(), shard.repeated.end()}))});
  }
}

std::string merged_from(const RunResult& result, bool is_timed) {
  const int count = result.shards[0].shard->count;
  const auto missing = missing_shards(result);
  return (missing.empty() ? fmt::format("Merged from {} shard{}.", count, count == 1 ? "" : "s")
                          : fmt::format("INCOMPLETE: merged without {} of {}.",
                                        format_shards(missing), count)) +
         (is_timed ? " Each ratio was measured within one shard, on one device. Do not compare "
                     "times between shards."
                   : "");
}

} // namespace

Document by_shard(const RunResult& result,
                  const std::function<Document(const RunResult&)>& tables_of) {
  if (!result.shard && result.shards.empty()) {
    return tables_of(result);
  }
  Document document;
  if (!result.shards.empty()) {
    const bool is_timed = result.shards[0].device || result.is_timed();
    document.emplace_back(Paragraph{merged_from(result, is_timed)});
    if (!is_timed) {
      std::ranges::move(tables_of(result), std::back_inserter(document));
      return document;
    }
  }
  for (const auto& part : parts_of(result)) {
    add_shard(document, part, tables_of(part));
  }
  return document;
}

} // namespace callcost
