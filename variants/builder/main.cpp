// callcost-build RECIPE MATRIX_FOLDER RECORD DEPFILE: builds one variant for Ninja.
//
// A variant that does not compile must not stop the others, so its failure goes into the record
// and this program still succeeds. Its cubin is then missing, which makes Ninja try it next time.
// One that compiles gets fingerprints beside its record, by which callcost decides to build again.

#include "jit_link.hpp"
#include "model/experiment.hpp"
#include "model/records_json.hpp"
#include "read/build_text.hpp"
#include "recipe.hpp"
#include "system/environment.hpp"
#include "system/fingerprints.hpp"
#include "system/lto.hpp"
#include "system/machine.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>

namespace callcost {
namespace {

Recipe read_recipe(const Path& file, const Path& matrix) {
  const auto json = parse_json(read_file(file), file);
  Recipe recipe{.folder = matrix / json.at("folder").get<std::string>(),
                .link = json.at("link").get<Link>(),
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
  if (recipe.link == Link::lto && recipe.target == VariantTarget::cuda) {
    link_nvvm(toolkit, recipe.folder);
  }
}

void run_steps(const Recipe& recipe, const Toolkit& toolkit, BuildRecord& record) {
  auto environment = recipe.environment;
  // The recipe's flags already hold those of these variables.
  for (const auto& [name, flags] : inherited_flags()) {
    environment[name] = "";
  }
  // nvcc passes -I through a shell and splits it at commas; the environment carries any path.
  auto folders = recipe.include;
  std::ranges::copy(split_at_colons(environment_variable("CPATH")), std::back_inserter(folders));
  auto& include = environment["CPATH"] = "";
  for (const auto& folder : folders) {
    include += (include.empty() ? "" : ":") + folder;
  }
  // To a compiler, an empty variable may mean something else than none.
  std::erase_if(environment, [](const auto& variable) {
    return variable.second.empty() && environment_variable(variable.first.c_str()).empty();
  });
  const auto steps = steps_of(recipe, toolkit, std::filesystem::read_symlink("/proc/self/exe"));
  std::string commands;
  for (const auto& [name, value] : environment) {
    commands += fmt::format("export {}={}\n", name, quoted_command({value}));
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
      // Processor time is counted, since wall time would depend on how many variants build at once.
      seconds += finished.processor_seconds;
      record.reports.push_back(step.report);
    }
  }
  record.seconds = seconds;
}

// The compilers' depfiles name the headers; paths in them that are not absolute are our own units.
std::set<Path> take_headers(const Recipe& recipe) {
  std::set<Path> headers;
  for (const auto& [unit, text] : recipe.units) {
    const Path depfile = recipe.folder / (unit + ".d");
    for (const auto& path : prerequisites(exists(depfile) ? read_file(depfile) : "")) {
      if (path.starts_with('/')) {
        headers.insert(path);
      }
    }
    remove(depfile);
  }
  return headers;
}

std::set<Path> own_files(const Recipe& recipe) {
  std::set<Path> files{recipe.folder / product_name(recipe)};
  for (const auto& [unit, text] : recipe.units) {
    files.insert(recipe.folder / source_name(recipe, unit));
  }
  return files;
}

// The depfile serves only someone who runs Ninja by hand.
std::string depfile_text(const Path& target, const std::set<Path>& files) {
  std::string text = target.string() + ":";
  for (const auto& file : files) {
    // Ninja has no escape for these characters, and would refuse the depfile or never find the
    // file.
    if (file.string().find_first_of("|;*<>?^`'\"&:\\\t\r\n") != std::string::npos) {
      continue;
    }
    text += " \\\n  ";
    for (const char letter : file.string()) {
      text += letter == '$' ? "$" : letter == ' ' || letter == '#' ? "\\" : "";
      text += letter;
    }
  }
  return text + "\n";
}

BuildInputs inputs_of(const Recipe& recipe, const Toolkit& toolkit, std::set<Path> headers) {
  BuildInputs inputs{.compilers = {{{toolkit.nvcc, "-Xcompiler=-v"}, recipe.flags}},
                     .sources = std::move(headers),
                     .include_folders = {recipe.include.begin(), recipe.include.end()},
                     .files = {std::filesystem::read_symlink("/proc/self/exe")},
                     .products = own_files(recipe)};
  for (const auto& [unit, text] : recipe.units) {
    inputs.written_sources.insert(recipe.folder / source_name(recipe, unit));
  }
  if (recipe.link == Link::host || recipe.target == VariantTarget::cpu) {
    inputs.compilers = {{{host_compiler()}, recipe.flags}, {{toolkit.nvcc, "-Xcompiler=-v"}}};
    inputs.include_folders.insert(toolkit.headers);
    return inputs;
  }
  inputs.files.insert({nvdisasm_for(recipe.arch, toolkit.nvdisasm), toolkit.nvlink});
  if (recipe.link == Link::lto || recipe.link == Link::jit_lto) {
    inputs.files.insert(
        find_library(toolkit, recipe.link == Link::lto ? "libnvvm.so" : "libnvJitLink.so"));
  }
  return inputs;
}

void adopt_environment(const Recipe& recipe) {
  for (const auto& [name, value] : recipe.environment) {
    value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
  }
}

void build(const Path& recipe_file, const Path& matrix, const Path& record_file,
           const Path& depfile) {
  const auto started = file_time_now();
  const auto recipe = read_recipe(recipe_file, matrix);
  adopt_environment(recipe);
  const auto fingerprints = fingerprints_beside(absolute(record_file));
  remove(fingerprints);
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
  const auto headers = take_headers(recipe);
  auto watched = own_files(recipe);
  watched.insert(headers.begin(), headers.end());
  write_file(depfile, depfile_text(record_file, watched));
  write_file(record_file, to_text(record));
  if (!record.failure) {
    auto inputs = inputs_of(recipe, toolkit, headers);
    inputs.products.insert({absolute(recipe_file), absolute(record_file)});
    Fingerprints(matrix.parent_path()).record(fingerprints, inputs, started);
  }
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
    build(arguments.at(0), absolute(Path(arguments.at(1))), arguments.at(2), arguments.at(3));
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "callcost-build: %s\n", error.what()));
    return 1;
  }
}
