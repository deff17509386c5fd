#include "project/rewriter.hpp"

#include "project/build_step.hpp"
#include "project/edits.hpp"
#include "read/scan.hpp"
#include "system/installation.hpp"
#include "system/process.hpp"

namespace callcost {

Words ask_rewriter(const BuildStep& unit, const std::string& arch, const Words& options,
                   const Words& requests) {
  // nvcc preprocesses for one architecture at a time.
  auto flags = unit.flags;
  remove_lto(flags);
  std::erase_if(flags, [](const Flag& flag) { return flag.is_architecture(); });
  const auto tools = installation();
  Words command{tools.python, "-B", tools.source_root / "variants/generator/project_sources.py"};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(),
                 {"--source=" + unit.source.string(), "--", unit.program, "-arch=" + arch});
  std::ranges::copy(words_of(flags), std::back_inserter(command));
  const TemporaryFolder scratch;
  Process process{command, unit.folder, environment_for(unit)};
  process.input = scratch.path() / "requests";
  write_file(process.input, joined(requests, "", [](const auto& each) { return each + '\0'; }));
  const auto answer = output_of(process);
  Words records;
  for (std::string_view rest = answer; !rest.empty();) {
    records.emplace_back(scan::take_until(rest, '\0'));
  }
  return records;
}

} // namespace callcost
