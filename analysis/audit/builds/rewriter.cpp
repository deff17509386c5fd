#include "audit/builds/rewriter.hpp"

#include "project/build_step.hpp"
#include "read/scan.hpp"
#include "system/installation.hpp"
#include "system/process.hpp"

namespace callcost {
namespace {

// Calls `take` with the tag and the fields of each line of the answer.
void ask(const Words& question,
         const std::function<void(std::string_view tag, std::string_view fields)>& take) {
  const auto tools = installation();
  Words command{tools.python, "-B", tools.source_root / "variants/generator/project_sources.py"};
  command.insert(command.end(), question.begin(), question.end());
  const auto answer = output_of({command});
  for (std::string_view rest = answer; !rest.empty();) {
    auto line = scan::take_until(rest, '\n');
    const auto tag = scan::take_until(line, '\t');
    take(tag, line);
  }
}

std::size_t take_number(std::string_view& fields) {
  return std::stoul(std::string(scan::take_until(fields, '\t')));
}

} // namespace

Lifted lift_function(const BuildStep& unit, const std::string& arch, const std::string& function,
                     const std::string& header_name) {
  // nvcc preprocesses for one architecture at a time.
  auto flags = unit.flags;
  remove_lto(flags);
  std::erase_if(flags, [](const Flag& flag) { return flag.is_architecture(); });
  auto question = words_of(flags);
  question.insert(question.begin(),
                  {"lift", "--function=" + function, "--header=" + header_name,
                   "--source=" + unit.source.string(), "--start=" + unit.folder.string(), "--",
                   unit.program, "-arch=" + arch});
  Lifted lifted;
  ask(question, [&](std::string_view tag, std::string_view fields) {
    if (tag == "refusal") {
      lifted.refusal = fields;
    } else if (tag == "word") {
      lifted.header_words.emplace(fields);
    } else {
      const auto number = take_number(fields);
      (tag == "header" ? lifted.header : lifted.source).push_back({number, std::string(fields)});
    }
  });
  return lifted;
}

std::vector<MacroLeak> macro_leaks(const Units& units) {
  Words question{"leaks", "--"};
  for (const auto* unit : units) {
    question.push_back(unit->source);
  }
  std::vector<MacroLeak> leaks;
  ask(question, [&](std::string_view /*tag*/, std::string_view fields) {
    const std::string macro(scan::take_until(fields, '\t'));
    const auto* from = units.at(take_number(fields));
    leaks.push_back({macro, from, units.at(take_number(fields))});
  });
  return leaks;
}

} // namespace callcost
