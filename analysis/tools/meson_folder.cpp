#include "tools/meson_folder.hpp"

#include "system/build_folder.hpp"
#include "system/console.hpp"
#include "system/environment.hpp"
#include "system/parallel.hpp"
#include "system/printable.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <fmt/core.h>

#include <iterator>
#include <sstream>

namespace callcost {
namespace {

constexpr const char* configured_file = "configured.txt";
constexpr const char* environment_file = "environment.txt";
constexpr const char* built_file = "built.txt";
constexpr const char* folder_fingerprints = "folder.fingerprints";

std::string text_if_any(const Path& file) { return exists(file) ? read_file(file) : ""; }

std::vector<std::string> split_at_spaces(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

// The compilers' and Meson's variables that are set.
Variables build_environment() {
  auto variables = compiler_environment();
  for (const char* name : {"CXX", "CXX_LD", "CPPFLAGS", "CXXFLAGS", "LDFLAGS"}) {
    variables[name] = environment_variable(name);
  }
  std::erase_if(variables, [](const auto& variable) { return variable.second.empty(); });
  return variables;
}

std::string spelt_environment() {
  std::string text;
  for (const auto& [name, value] : build_environment()) {
    text += fmt::format("{}={}\n", name, value);
  }
  return text;
}

Path fit_for_building(const Path& folder) {
  const auto path = weakly_canonical(absolute(folder)).string();
  if (path.find_first_of("`\"") != std::string::npos || path.find("$(") != std::string::npos) {
    throw bad_input(fmt::format("cannot build in {}: nvcc hands its folder to a shell", path),
                    "Give --build-dir a path with no $(, no backquote and no double quote.");
  }
  if (path.find('\\') != std::string::npos || printable(path, "\t") != path) {
    throw bad_input(fmt::format("cannot build in {}: Meson and Ninja cannot spell that path", path),
                    "Give --build-dir a path in UTF-8, with no backslash or control character.");
  }
  return folder;
}

} // namespace

MesonFolder::MesonFolder(const MesonProject& project, const Path& folder)
    : project_(project), path_(weakly_canonical(absolute(folder))),
      lock_(claim_build_folder(fit_for_building(folder), lock_name)) {
  if (project.has_own_fingerprints) {
    configure();
  }
}

void MesonFolder::configure() const {
  const auto tools = installation();
  std::vector<std::string> setup{tools.meson, "setup", path_, project_.source};
  setup.insert(setup.end(), project_.options.begin(), project_.options.end());
  auto wanted = quoted_command(setup);
  for (const auto& [name, content] : project_.files) {
    wanted += fmt::format("\n{}\n{}", name, content);
  }
  const Path done = path_ / configured_file;
  if (exists(path_ / "build.ninja") && text_if_any(done) == wanted) {
    return;
  }
  progress("configuring the build");
  remove(done);
  remove(path_ / built_file);
  // Meson starts afresh, and Ninja's log stays, so what is still the same is not built again.
  remove_all(path_ / "meson-private");
  for (const auto& [name, content] : project_.files) {
    write_file(path_ / name, content);
  }
  auto environment = build_environment();
  environment["NINJA"] = tools.ninja;
  output_of({.arguments = setup, .environment = environment});
  write_file(done, wanted);
}

// Ninja builds again whatever its log does not list.
void MesonFolder::start_afresh() const {
  for (const char* name : {configured_file, ".ninja_log", ".ninja_deps"}) {
    remove(path_ / name);
  }
  write_file(path_ / environment_file, spelt_environment());
}

BuildInputs MesonFolder::inputs_known_to_ninja() const {
  BuildInputs inputs{.compilers = {{split_at_spaces(environment_variable("CXX", "c++")),
                                    split_at_spaces(environment_variable("CPPFLAGS") + " " +
                                                    environment_variable("CXXFLAGS"))},
                                   {{find_toolkit().nvcc, "-Xcompiler=-v"}}},
                     .include_folders = {project_.source}};
  const auto ask = [&](std::vector<std::string> tool, std::set<Path>& files, auto name_in) {
    tool.insert(tool.begin(), {installation().ninja, "-t"});
    std::istringstream lines(output_of({tool, path_}));
    for (std::string line; std::getline(lines, line);) {
      const std::string name = name_in(line);
      const Path file = (path_ / name).lexically_normal();
      if (!lies_under(file, path_)) {
        files.insert(file);
      } else if (is_regular_file(file) && name != "build.ninja" && !name.starts_with("meson-")) {
        inputs.products.insert(file);
      }
    }
  };
  ask({"deps"}, inputs.sources,
      [](auto& line) { return line.starts_with("    ") ? line.substr(4) : ""; });
  // Given no rule, Ninja lists the files that no rule makes.
  ask({"targets", "rule"}, inputs.files, [](auto& line) { return line; });
  ask({"targets", "all"}, inputs.files, [](auto& line) { return line.substr(0, line.rfind(':')); });
  return inputs;
}

std::optional<std::string> MesonFolder::build(const std::vector<std::string>& targets) const {
  const Path record = path_ / folder_fingerprints;
  const auto wanted = quoted_command(targets) + ";\n";
  for (int attempt = 0; attempt < most_build_attempts; ++attempt) {
    const auto started = file_time_now();
    if (text_if_any(path_ / environment_file) != spelt_environment() ||
        !Fingerprints(path_).holds(record)) {
      start_afresh();
    }
    configure();
    const auto built = text_if_any(path_ / built_file);
    if (("\n" + built).find("\n" + wanted) != std::string::npos) {
      return std::nullopt;
    }
    remove(record);
    auto failure = run_ninja(targets);
    if (Fingerprints(path_).record(record, inputs_known_to_ninja(), started)) {
      write_file(path_ / built_file, failure ? built : built + wanted);
      return failure;
    }
  }
  throw files_keep_changing(path_);
}

std::optional<std::string> MesonFolder::run_ninja(const std::vector<std::string>& targets) const {
  const auto ninja = installation().ninja;
  auto environment = build_environment();
  environment.insert({{"NINJA", ninja}, {"NINJA_STATUS", "[%f of %t]"}});
  std::string said;
  Process process{.arguments = {ninja, "-C", path_, "-k", "0", "-j", std::to_string(job_limit())},
                  .environment = environment,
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
    throw Error(ExitCode::interrupted,
                project_.has_own_fingerprints
                    ? "interrupted while building; the next run goes on from here"
                    : "interrupted while building",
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

Error files_keep_changing(const Path& folder) {
  return bad_input(
      fmt::format("a source, header or compiler changed during each of {} builds in {}",
                  most_build_attempts, shown_path(folder)),
      "Run it again when nothing is writing to them.");
}

Path own_part_of(const Path& shared, const char* name) {
  mark_build_folder(shared, MesonFolder::lock_name);
  return shared / name;
}

} // namespace callcost
