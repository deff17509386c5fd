#include "project/build_folders.hpp"

#include "model/error.hpp"
#include "model/names.hpp"
#include "project/commands.hpp"
#include "read/build_text.hpp"
#include "read/scan.hpp"
#include "system/installation.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

void add_steps(const std::vector<BuildCommand>& commands, Steps& steps) {
  for (const auto& command : commands) {
    std::ranges::move(steps_of(command, read_file), std::back_inserter(steps));
  }
}

// Ninja deletes a response file once its command has run, and lists its text only where the
// command says @FILE. So this copies the manifest, and those that it includes, with nvcc's
// --options-file spelt that way. Gives the copy.
Path readable_manifest(const Path& manifest, const Path& folder, const Path& copies) {
  auto copy = copies / short_hash(manifest.string());
  if (exists(copy)) {
    return copy;
  }
  write_file(copy, "");
  std::string text;
  const auto original = read_file(folder / manifest);
  for (std::string_view rest = original; !rest.empty();) {
    std::string line(scan::take_until(rest, '\n'));
    std::string_view named = line;
    if ((scan::take(named, "include ") || scan::take(named, "subninja ")) &&
        !scan::contains(named, "$") && exists(folder / scan::trimmed(named))) {
      const auto included = readable_manifest(scan::trimmed(named), folder, copies);
      line = line.substr(0, line.find(' ') + 1) + ninja_path(included);
    } else if (scan::trimmed(line).starts_with("command")) {
      for (const std::string_view option : {"--options-file $", "--options-file=$", "-optf $"}) {
        if (const auto at = line.find(option); at != std::string::npos) {
          line.replace(at, option.size(), "@$");
        }
      }
    }
    text += line + "\n";
  }
  write_file(copy, text);
  return copy;
}

// Unlike an exported database, `ninja -t compdb` lists the links too. It writes nothing.
Steps steps_of_ninja(const Path& folder, const Path& manifest) {
  const TemporaryFolder copies;
  const auto finished =
      run_process({{installation().ninja, "-f", readable_manifest(manifest, folder, copies.path()),
                    "-t", "compdb", "-x"},
                   folder});
  const std::string origin = folder / manifest;
  if (!finished.succeeded()) {
    // The original's error names the user's own files.
    const auto said = run_process({{installation().ninja, "-f", manifest, "-t", "compdb"}, folder});
    throw bad_input(
        fmt::format("Ninja cannot read {}: {}", origin, scan::trimmed(said.errors, "\n")),
        "Configure the build again.");
  }
  Steps steps;
  for (const auto& entry : parse_compile_database(finished.output, origin, folder)) {
    add_steps(entry.commands, steps);
  }
  return steps;
}

Steps steps_of_configuration(const Path& folder, const std::string& named) {
  const auto known = configurations_of(folder);
  const auto read = [&](const std::string& name) {
    return steps_of_ninja(folder, fmt::format("CMakeFiles/impl-{}.ninja", name));
  };
  if (std::ranges::count(known, named) > 0) {
    return read(named);
  }
  Words built;
  std::ranges::copy_if(known, std::back_inserter(built), [&](const std::string& name) {
    return std::ranges::any_of(read(name), [](const BuildStep& step) {
      return step.kind == StepKind::cuda_compile && exists(step.output);
    });
  });
  if (named.empty() && (built.size() == 1 || known.size() == 1)) {
    return read(built.empty() ? known[0] : built[0]);
  }
  throw bad_input(fmt::format("{} has {}", shown_path(folder),
                              !named.empty()  ? "no configuration " + named
                              : built.empty() ? "several configurations, and none is built"
                                              : "several configurations that are built"),
                  fmt::format("Choose one with --config: {}.",
                              listed(named.empty() && !built.empty() ? built : known, "or")));
}

Steps steps_of_cmake_make(const Path& folder) {
  Steps steps;
  const auto folders = read_file(folder / "CMakeFiles/TargetDirectories.txt");
  for (std::string_view rest = folders; !rest.empty();) {
    const Path own = scan::take_until(rest, '\n');
    if (!exists(own / "flags.make")) {
      continue;
    }
    for (const auto& recipe :
         make_recipes(read_file(own / "build.make"), read_file(own / "flags.make"))) {
      add_steps(commands_of_line(recipe, folder), steps);
    }
    for (const char* script : {"dlink.txt", "link.txt"}) {
      const auto text = exists(own / script) ? read_file(own / script) : "";
      for (std::string_view lines = text; !lines.empty();) {
        add_steps(commands_of_line(scan::take_until(lines, '\n'), own.parent_path().parent_path()),
                  steps);
      }
    }
  }
  return steps;
}

} // namespace

bool is_cmake_folder(const Path& folder) { return exists(folder / "CMakeCache.txt"); }

bool is_build_folder(const Path& folder) {
  return is_cmake_folder(folder) || exists(folder / "build.ninja");
}

std::string cmake_cache_value(const Path& folder, const std::string& key) {
  const auto cache = read_file(folder / "CMakeCache.txt");
  std::string_view rest = cache;
  rest.remove_prefix(std::min(rest.size(), rest.find("\n" + key + ":")));
  scan::take_until(rest, '=');
  return std::string(scan::take_until(rest, '\n'));
}

Words configurations_of(const Path& folder) {
  Words names;
  if (is_cmake_folder(folder) &&
      cmake_cache_value(folder, "CMAKE_GENERATOR") == "Ninja Multi-Config") {
    for (const auto& entry : std::filesystem::directory_iterator(folder / "CMakeFiles")) {
      const auto stem = entry.path().stem().string();
      if (std::string_view name = stem; scan::take(name, "impl-")) {
        names.emplace_back(name);
      }
    }
  }
  std::ranges::sort(names);
  return names;
}

Steps steps_of_folder(const Path& folder, const std::string& configuration) {
  return !configurations_of(folder).empty() ? steps_of_configuration(folder, configuration)
         : exists(folder / "build.ninja")   ? steps_of_ninja(folder, "build.ninja")
                                            : steps_of_cmake_make(folder);
}

Path folder_above(const Path& start, const char* file) {
  for (auto folder = start; folder.has_relative_path(); folder = folder.parent_path()) {
    if (exists(folder / file)) {
      return folder;
    }
  }
  return {};
}

} // namespace callcost
