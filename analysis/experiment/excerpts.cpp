#include "experiment/excerpts.hpp"

#include "model/error.hpp"
#include "model/products.hpp"
#include "read/call_marks.hpp"
#include "read/code.hpp"
#include "system/fingerprints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

namespace callcost {
namespace {

// An instruction takes about 45 bytes. Shards divide this limit, so a merged result stays as small.
constexpr std::int64_t most_kept_instructions = 12000;

// A source file's lines, or none if it was changed after the build, since they may have moved.
std::vector<std::string> lines_as_built(const Path& file, ChangeTime built) {
  constexpr std::uintmax_t largest_source = 16 << 20;
  constexpr std::size_t longest_line = 240;
  std::error_code absent;
  if (!is_regular_file(file, absent) || file_size(file) > largest_source ||
      change_time_of(file) > built) {
    return {};
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::ifstream text(file);
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) {
    line.erase(0, line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    lines.push_back(line.substr(0, std::min(line.find('\r'), longest_line)));
  }
  return lines;
}

using Place = std::pair<std::string, std::int64_t>;

// Adds the lines that have code, and short gaps between them, since a statement can span several.
std::map<Place, std::size_t> add_source(Excerpt& excerpt, const MarkedCode& code, const Path& cubin,
                                        ChangeTime built) {
  constexpr std::int64_t widest_gap = 3;
  std::vector<std::string> files;
  std::map<std::string, std::set<std::int64_t>> numbers;
  for (const auto& line : code.lines) {
    if (line.line > 0) {
      if (!numbers.contains(line.file)) {
        files.push_back(line.file);
      }
      numbers[line.file].insert(line.line);
    }
  }
  std::map<Place, std::size_t> indices;
  std::map<std::string, int> namesakes;
  for (const auto& file : files) {
    std::string name = Path(file).filename();
    if (const int copy = ++namesakes[name]; copy > 1) {
      name += fmt::format(" ({})", copy);
    }
    const auto text = lines_as_built(cubin.parent_path() / file, built);
    std::int64_t next = *numbers[file].begin();
    for (const auto number : numbers[file]) {
      for (next = number - next > widest_gap ? number : next; next <= number; ++next) {
        indices[{file, next}] = excerpt.source.size();
        excerpt.source.push_back(
            {name, next,
             next <= std::ssize(text) ? std::optional(text.begin()[next - 1]) : std::nullopt});
      }
    }
  }
  return indices;
}

Excerpt with_source(const MarkedCode& code, const Path& cubin, ChangeTime built) {
  Excerpt excerpt{code.name};
  const auto indices = add_source(excerpt, code, cubin, built);
  for (const auto& line : code.lines) {
    const auto source =
        line.line > 0 ? std::optional(indices.at({line.file, line.line})) : std::nullopt;
    auto& runs = excerpt.runs;
    if (!runs.empty() && runs.back().source == source && runs.back().mark == line.mark) {
      runs.back().sass += "\n" + line.text;
    } else {
      runs.push_back({source, line.mark, line.text});
    }
  }
  return excerpt;
}

// The variants to keep excerpts of: the baseline, then those that make the call, with the most
// registers first. Identical code is kept once.
std::vector<const Variant*> worth_keeping(const RunResult& result, const GroupSummary& group) {
  auto variants = variants_of(result, group);
  std::erase_if(variants, [](const Row* row) { return !row->cubin || !row->kernel.code; });
  std::ranges::stable_sort(variants, std::greater(), [](const Variant* variant) {
    return std::tuple(variant->name == variant->baseline, variant->calls_callee,
                      variant->kernel.resources.registers);
  });
  std::set<std::string> hashes;
  std::erase_if(variants, [&](const Variant* variant) {
    return !hashes.insert(variant->kernel.code->hash).second;
  });
  return variants;
}

} // namespace

MarkedCode marked_code_of(const Variant& variant) {
  const auto& name = variant.name;
  if (variant.processor) {
    throw bad_input(name + " was built for the CPU, so it has no SASS",
                    "Its listing is variant.asm, in its build folder.");
  }
  if (!variant.cubin || !variant.kernel.code) {
    throw bad_input(name + " has no machine code", variant.reason.value_or(""));
  }
  const Path file = *variant.cubin;
  const std::string remedy = "Stand where the run was made, or make it again; --no-gpu will do.";
  if (!exists(file)) {
    throw bad_input(fmt::format("the cubin of {}, {}, is not here", name, file.string()), remedy);
  }
  const auto bytes = read_file(file);
  const auto cubin = parse_cubin(bytes);
  const auto listing = parse_listing(read_file(file.parent_path() / listing_file), LineTable(cubin),
                                     canonical(file).parent_path().string());
  const auto& symbol = variant.kernel.symbol;
  if (listing.find(symbol) == nullptr ||
      read_code(cubin, listing, symbol).hash != variant.kernel.code->hash) {
    throw bad_input(file.string() + " now holds other code than the result describes", remedy);
  }
  return {name, mark_calls(cubin, listing, symbol)};
}

Excerpt excerpt_of(const Variant& variant) {
  const auto code = marked_code_of(variant);
  return with_source(code, *variant.cubin, change_time_of(*variant.cubin));
}

void keep_excerpts(RunResult& result) {
  std::int64_t room = most_kept_instructions / (result.shard ? result.shard->count : 1);
  for (const bool is_first_pair : {true, false}) {
    for (auto& group : result.groups) {
      const auto variants = worth_keeping(result, group);
      for (std::size_t rank = 0; rank < variants.size(); ++rank) {
        const auto& variant = *variants[rank];
        const auto instructions = variant.kernel.code->instructions;
        if ((rank < 2) == is_first_pair && instructions <= room) {
          room -= instructions;
          // The build was just found up to date, even if a source was saved again unchanged.
          group.excerpts.push_back(
              with_source(marked_code_of(variant), *variant.cubin, ChangeTime::max()));
        }
      }
    }
  }
}

} // namespace callcost
