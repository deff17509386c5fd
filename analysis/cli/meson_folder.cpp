#include "cli/meson_folder.hpp"

#include "cli/build_folder.hpp"
#include "cli/console.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

namespace callcost {

MesonFolder::MesonFolder(const MesonProject& project, const Path& folder)
    : path_(weakly_canonical(absolute(folder))), lock_(claim_build_folder(folder, lock_name)) {
  const auto tools = installation();
  std::vector<std::string> setup{tools.meson, "setup", path_, project.source};
  setup.insert(setup.end(), project.options.begin(), project.options.end());
  auto wanted = quoted_command(setup);
  for (const auto& [name, content] : project.files) {
    wanted += fmt::format("\n{}\n{}", name, content);
  }
  const Path done = path_ / "configured.txt";
  if (exists(done) && exists(path_ / "build.ninja") && read_file(done) == wanted) {
    return;
  }
  progress("configuring the build");
  remove(done);
  // Meson starts afresh, and Ninja's log stays, so what is still the same is not built again.
  remove_all(path_ / "meson-private");
  for (const auto& [name, content] : project.files) {
    write_file(path_ / name, content);
  }
  output_of({.arguments = setup, .environment = {{"NINJA", tools.ninja}}});
  write_file(done, wanted);
}

std::optional<std::string> MesonFolder::build(const std::vector<std::string>& targets) const {
  const auto ninja = installation().ninja;
  std::string said;
  Process process{.arguments = {ninja, "-C", path_, "-k", "0"},
                  .environment = {{"NINJA", ninja}, {"NINJA_STATUS", "[%f of %t]"}},
                  .on_output = by_lines([&](std::string_view line) {
                    if (line.starts_with('[')) {
                      progress(fmt::format("building {}", line.substr(1, line.find(']') - 1)));
                    } else {
                      said += fmt::format("{}\n", line);
                    }
                  })};
  process.arguments.insert(process.arguments.end(), targets.begin(), targets.end());
  const auto finished = run_process(process);
  if (finished.ending == Finished::Ending::interrupted) {
    throw Error(ExitCode::interrupted, "interrupted while building; the next run goes on from here",
                "");
  }
  if (finished.succeeded()) {
    return std::nullopt;
  }
  return fmt::format("Ninja {}\n{}{}", finished.how_it_ended(), said, finished.errors);
}

std::optional<std::string> MesonFolder::why_unbuilt(const std::string& target) const {
  const auto said = build({target});
  if (!said) {
    return std::nullopt;
  }
  // Ninja's own lines and the command come first, and say less than the compiler's first error.
  const auto error = said->find("error");
  const auto start = error == std::string::npos ? 0 : said->rfind('\n', error) + 1;
  return fmt::format("it does not build: {}. For the rest, run: {}",
                     said->substr(start, said->find('\n', start) - start),
                     quoted_command({installation().ninja, "-C", proximate(path_), target}));
}

Path own_part_of(const Path& shared, const char* name) {
  mark_build_folder(shared, MesonFolder::lock_name);
  return shared / name;
}

} // namespace callcost
