// callcost-build RECIPE MATRIX_FOLDER RECORD DEPFILE: builds one variant for Ninja.
//
// A variant that does not compile must not stop the others, so its failure goes into the record
// and this program still succeeds. Its cubin is then missing, which makes Ninja try it next time.

#include "jit_link.hpp"
#include "model/experiment.hpp"
#include "model/json.hpp"
#include "read/build_text.hpp"
#include "recipe.hpp"
#include "system/lto.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <set>

namespace callcost {
namespace {

Recipe read_recipe(const Path& file, const Path& matrix) {
  const auto json = parse_json(read_file(file), file);
  Recipe recipe{.folder = matrix / json.at("folder").get<std::string>(),
                .link = json.at("link"),
                .nvcc = json.at("nvcc").get<std::string>()};
  read_optional(json, "target", recipe.target);
  read_optional(json, "environment", recipe.environment);
  read_optional(json, "arch", recipe.arch);
  read_optional(json, "flags", recipe.flags);
  read_optional(json, "include", recipe.include);
  for (const auto& [name, text] : json.at("units").items()) {
    recipe.units.emplace_back(name, text);
  }
  return recipe;
}

void lay_out_folder(const Recipe& recipe, const Toolkit& toolkit) {
  create_directories(recipe.folder);
  // Folders inside belong to variants further along an axis.
  for (const auto& entry : std::filesystem::directory_iterator(recipe.folder)) {
    if (!entry.is_directory() || entry.path().filename() == "nvvm") {
      remove_all(entry.path());
    }
  }
  for (const auto& [unit, text] : recipe.units) {
    write_file(recipe.folder / source_name(recipe, unit), text);
  }
  if (recipe.link == "lto" && recipe.target == "cuda") {
    link_nvvm(toolkit, recipe.folder);
  }
}

void run_steps(const Recipe& recipe, const Toolkit& toolkit, BuildRecord& record) {
  // nvcc passes -I through a shell and splits it at commas; the environment carries any path.
  auto environment = recipe.environment;
  auto& include = environment["CPATH"];
  for (const auto& folder : recipe.include) {
    include += (include.empty() ? "" : ":") + folder;
  }
  const auto steps = steps_of(recipe, toolkit, std::filesystem::read_symlink("/proc/self/exe"));
  std::string commands;
  for (const auto& [name, value] : environment) {
    commands += value.empty() ? "" : fmt::format("export {}={}\n", name, quoted_command({value}));
  }
  for (const auto& step : steps) {
    commands += fmt::format("{} >{} 2>&1\n", quoted_command(step.arguments), step.report);
  }
  write_file(recipe.folder / "commands.sh", commands);

  double seconds = 0;
  for (const auto& step : steps) {
    const auto finished = run_process({step.arguments, recipe.folder, environment});
    const auto printed = finished.output + finished.errors;
    write_file(recipe.folder / step.report, printed);
    if (!finished.succeeded()) {
      throw tool_failed(fmt::format("{} {}", Path(step.arguments[0]).filename().string(),
                                    finished.how_it_ended()),
                        printed);
    }
    if (step.is_build_time) {
      // Not wall time, which would depend on how many variants build at once.
      seconds += finished.processor_seconds;
      record.reports.push_back(step.report);
    }
  }
  record.seconds = seconds;
}

// The compilers' depfiles name the headers; paths in them that are not absolute are our own units.
std::string depfile_text(const Recipe& recipe, const Toolkit& toolkit, const Path& target) {
  std::set<std::string> files{recipe.folder / product_name(recipe), toolkit.root / "bin/nvcc"};
  for (const auto& [unit, text] : recipe.units) {
    files.insert(recipe.folder / source_name(recipe, unit));
    const Path depfile = recipe.folder / (unit + ".d");
    for (const auto& path : prerequisites(exists(depfile) ? read_file(depfile) : "")) {
      if (path.starts_with('/')) {
        files.insert(path);
      }
    }
    remove(depfile);
  }
  std::string text = target.string() + ":";
  for (const auto& file : files) {
    text += " \\\n  ";
    for (const char letter : file) {
      text += letter == '$' ? "$" : letter == ' ' || letter == '#' ? "\\" : "";
      text += letter;
    }
  }
  return text + "\n";
}

void build(const Recipe& recipe, const Path& record_file, const Path& depfile) {
  BuildRecord record;
  Toolkit toolkit;
  try {
    toolkit = find_toolkit(recipe.nvcc);
    record.toolkit = toolkit.version;
    lay_out_folder(recipe, toolkit);
    run_steps(recipe, toolkit, record);
  } catch (const Error& error) {
    record.failure = error.what();
    // nvlink can fail and still leave a cubin.
    remove(recipe.folder / product_name(recipe));
  }
  write_file(depfile, depfile_text(recipe, toolkit, record_file));
  write_file(record_file, to_text(record));
}

} // namespace
} // namespace callcost

int main(int count, char** words) {
  using namespace callcost;
  try {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (arguments.at(0) == "--jit-link") {
      return jit_link({arguments.begin() + 1, arguments.end()}) ? 0 : 1;
    }
    build(read_recipe(arguments.at(0), arguments.at(1)), arguments.at(2), arguments.at(3));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "callcost-build: %s\n", error.what()));
    return 1;
  }
}
