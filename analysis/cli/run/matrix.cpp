#include "cli/run/matrix.hpp"

#include "model/error.hpp"
#include "system/environment.hpp"
#include "system/machine.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

constexpr const char* arguments_file = "arguments.json";

Path variants_folder() { return installation().source_root / "variants"; }

std::vector<std::string> generator_arguments(const MatrixSettings& settings,
                                             const Path& experiment) {
  std::vector<std::string> arguments{"--experiment=" + experiment.string(),
                                     "--target=" + settings.target};
  for (const auto& arch : settings.architectures) {
    arguments.push_back("--arch=" + arch);
  }
  auto environment = inherited_flags();
  if (settings.target == "cpu") {
    // The code is for this very processor, and a build folder may be shared between machines.
    environment = {{"CUDAHOSTCXX", host_compiler()}, {"CALLCOST_PROCESSOR", processor_name()}};
  }
  for (const auto& [name, value] : environment) {
    arguments.push_back(fmt::format("--env={}={}", name, value));
  }
  std::map<std::string, int> seen;
  for (const auto& toolkit : settings.toolkits) {
    const int copy = ++seen[toolkit.version];
    const auto label = copy == 1 ? toolkit.version : fmt::format("{}-{}", toolkit.version, copy);
    arguments.insert(arguments.end(), {"--nvcc", label, toolkit.nvcc});
  }
  return arguments;
}

MesonProject matrix_project(const MatrixSettings& settings) {
  auto arguments = generator_arguments(settings, canonical(settings.experiment));
  if (!settings.derived.empty()) {
    arguments.insert(arguments.end(), {"--derived", to_text(settings.derived)});
  }
  const auto tools = installation();
  return {variants_folder(),
          {"-Dpython=" + tools.python.string(),
           "-Dbuilder=" + (tools.programs / "callcost-build").string()},
          {{arguments_file, to_text(arguments)}}};
}

std::string generate(const MatrixSettings& settings, const std::vector<std::string>& mode) {
  // The path as typed, so that an error names it as the user knows it.
  Process generator{generator_arguments(settings, settings.experiment)};
  generator.arguments.insert(
      generator.arguments.begin(),
      {installation().python, "-B", variants_folder() / "generator/generate.py"});
  generator.arguments.insert(generator.arguments.end(), mode.begin(), mode.end());
  const TemporaryFolder scratch;
  if (!settings.derived.empty()) {
    // In a file, since it can outgrow the limit on one argument.
    write_file(scratch.path() / "derived",
               to_text(std::vector<std::string>{"--derived", to_text(settings.derived)}));
    generator.arguments.insert(generator.arguments.end(),
                               {"--arguments", scratch.path() / "derived"});
  }
  const auto finished = run_process(generator);
  if (finished.ending == Finished::Ending::interrupted) {
    throw Error(ExitCode::interrupted, "interrupted", "");
  }
  if (finished.ending == Finished::Ending::exited && finished.status == 2) {
    throw bad_input(finished.errors, "");
  }
  if (!finished.succeeded()) {
    throw tool_failed("the generator " + finished.how_it_ended(), finished.errors);
  }
  return finished.output;
}

Path safe_for_nvcc(const Path& folder) {
  const auto path = weakly_canonical(absolute(folder)).string();
  if (path.find_first_of("`\"") != std::string::npos || path.find("$(") != std::string::npos) {
    throw bad_input(fmt::format("cannot build in {}: nvcc hands its folder to a shell", path),
                    "Give --build-dir a path with no $(, no backquote and no double quote.");
  }
  return folder;
}

std::optional<Manifest> rendered_manifest(const MatrixSettings& settings, const Path& folder) {
  try {
    const Path arguments = weakly_canonical(absolute(folder)) / arguments_file;
    auto manifest = parse_manifest(read_file(folder / "rules/manifest.json"));
    const bool is_current =
        read_file(arguments) == matrix_project(settings).files.at(arguments_file) &&
        manifest.stamps.contains(arguments) &&
        std::ranges::all_of(manifest.stamps,
                            [](const auto& file) { return stamp_of(file.first) == file.second; });
    return is_current ? std::optional(std::move(manifest)) : std::nullopt;
  } catch (const std::exception&) {
    // There is none yet, or another run is writing it, or another release wrote it.
    return std::nullopt;
  }
}

} // namespace

std::map<std::string, std::string> inherited_flags() {
  std::map<std::string, std::string> variables;
  for (const char* name : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
    variables[name] = environment_variable(name);
  }
  return variables;
}

Path find_experiment(const std::string& name) {
  const Path given = name.empty() ? variants_folder() / "geodetic" : Path(name);
  const Path file = is_directory(given) ? given / "experiment.toml" : given;
  if (!is_regular_file(file)) {
    throw bad_input(file.string() + " does not exist",
                    "Name an experiment's folder or its TOML file; `callcost new DIR` writes one.");
  }
  return file;
}

Manifest read_manifest(const MatrixSettings& settings, const Path& folder) {
  auto rendered = folder.empty() ? std::nullopt : rendered_manifest(settings, folder);
  return rendered ? std::move(*rendered) : parse_manifest(generate(settings, {}));
}

std::map<std::string, std::string> read_digests(const MatrixSettings& settings) {
  return parse_digests(generate(settings, {"--digests"}));
}

Path default_build_folder(const MatrixSettings& settings) {
  const Path file = canonical(settings.experiment);
  const Path named = file.filename() == "experiment.toml" ? file.parent_path() : file.stem();
  auto label = named.filename().string().substr(0, 64);
  std::ranges::replace_if(
      label, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  if (file.parent_path().parent_path() != weakly_canonical(variants_folder())) {
    label += fmt::format("-{:06x}", std::hash<std::string>{}(file.string()) & 0xFFFFFF);
  }
  return installation().cache / (label + "-" + settings.architectures.at(0));
}

Matrix::Matrix(const MatrixSettings& settings, const Path& folder)
    : folder_(matrix_project(settings), safe_for_nvcc(folder)) {}

void Matrix::build(const std::vector<Product>& products) const {
  std::vector<std::string> targets{"rules/manifest.json"};
  for (const auto& product : products) {
    targets.push_back(MatrixPaths{.targets = "rules"}.record(product));
  }
  if (const auto failure = folder_.build(targets)) {
    throw tool_failed(*failure, "");
  }
}

} // namespace callcost
