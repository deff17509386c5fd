#include "audit/builds/rewriter.hpp"

#include "project/build_step.hpp"
#include "read/scan.hpp"
#include "system/installation.hpp"
#include "system/process.hpp"

namespace callcost {
Lifted lift_function(const BuildStep& unit, const std::string& arch, const std::string& function,
                     const std::string& header_name) {
  // nvcc preprocesses for one architecture at a time.
  auto flags = unit.flags;
  remove_lto(flags);
  std::erase_if(flags, [](const Flag& flag) { return flag.is_architecture(); });
  const auto tools = installation();
  auto command = words_of(flags);
  command.insert(command.begin(),
                 {tools.python, "-B", tools.source_root / "variants/generator/project_sources.py",
                  "--function=" + function, "--header=" + header_name,
                  "--source=" + unit.source.string(), "--start=" + unit.folder.string(), "--",
                  unit.program, "-arch=" + arch});
  const auto answer = output_of({command, {}, environment_for(unit)});
  Lifted lifted;
  for (std::string_view rest = answer; !rest.empty();) {
    auto fields = scan::take_until(rest, '\n');
    const auto tag = scan::take_until(fields, '\t');
    if (tag == "refusal") {
      lifted.refusal = fields;
    } else if (tag == "word") {
      lifted.header_words.emplace(fields);
    } else {
      const auto number = std::stoul(std::string(scan::take_until(fields, '\t')));
      (tag == "header" ? lifted.header : lifted.source).push_back({number, std::string(fields)});
    }
  }
  return lifted;
}

} // namespace callcost
