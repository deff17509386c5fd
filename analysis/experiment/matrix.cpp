#include "experiment/matrix.hpp"

#include "model/error.hpp"
#include "system/machine.hpp"
#include "system/process.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

constexpr const char* arguments_file = "arguments.json";
constexpr const char* checked_file = "checked.txt";
constexpr const char* manifest_file = "rules/manifest.json";

Path variants_folder() { return installation().source_root / "variants"; }

std::vector<std::string> generator_arguments(const MatrixSettings& settings,
                                             const Path& experiment) {
  std::vector<std::string> arguments{"--experiment=" + experiment.string(),
                                     fmt::format("--target={}", format_target(settings.target))};
  for (const auto& arch : settings.architectures) {
    arguments.push_back("--arch=" + arch);
  }
  auto environment = compiler_environment();
  if (settings.target == VariantTarget::cpu) {
    // The code is for this very processor, and a build folder may be shared between machines.
    environment["CALLCOST_PROCESSOR"] = processor_name();
  }
  if (std::ranges::any_of(inherited_flags(), [](auto& flags) { return !flags.second.empty(); })) {
    arguments.push_back("--start=" + std::filesystem::current_path().string());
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
          {{arguments_file, to_text(arguments)}},
          true};
}

MesonProject project_for(const MatrixSettings& settings, const Manifest& manifest) {
  auto project = matrix_project(settings);
  // Meson lists the targets, and would miss a TOML file with an older date.
  project.files["manifest.digest"] = manifest.digest;
  return project;
}

std::string output_of_generator(const Process& generator) {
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

bool is_built_in(const Path& experiment) {
  return canonical(experiment).parent_path().parent_path() == weakly_canonical(variants_folder());
}

std::string generate(const MatrixSettings& settings, const std::vector<std::string>& mode) {
  // The experiment's path is passed as typed, so that errors name it as the user knows it. A link
  // is resolved, since the paths inside the file start from its real folder.
  const Path& typed = settings.experiment;
  Process generator{generator_arguments(settings, is_symlink(typed) ? canonical(typed) : typed)};
  generator.arguments.insert(
      generator.arguments.begin(),
      {installation().python, "-B", variants_folder() / "generator/generate.py"});
  generator.arguments.insert(generator.arguments.end(), mode.begin(), mode.end());
  const TemporaryFolder scratch;
  if (!settings.derived.empty()) {
    // The derived variants go in a file, since they can outgrow the limit on one argument.
    write_file(scratch.path() / "derived",
               to_text(std::vector<std::string>{"--derived", to_text(settings.derived)}));
    generator.arguments.insert(generator.arguments.end(),
                               {"--arguments", scratch.path() / "derived"});
  }
  return output_of_generator(generator);
}

std::optional<Manifest> rendered_manifest(const MatrixSettings& settings, const Path& folder) {
  try {
    // Read the manifest before checking it, since another run may be writing it.
    const auto text = read_file(folder / manifest_file);
    const bool is_current =
        read_file(folder / arguments_file) == matrix_project(settings).files.at(arguments_file) &&
        Fingerprints(folder).holds(fingerprints_beside(folder / manifest_file)) &&
        text == read_file(folder / manifest_file);
    return is_current ? std::optional(parse_manifest(text)) : std::nullopt;
  } catch (const std::exception&) {
    // There is no manifest yet, or another release wrote it.
    return std::nullopt;
  }
}

// The version of the experiment's files, and then a line for each group that has passed
// check_declarations with that version.
std::string checked_groups(const Path& folder) {
  const auto inputs = fingerprints_beside(folder / manifest_file);
  if (!Fingerprints(folder).holds(inputs)) {
    return "\n";
  }
  const auto version = short_hash(read_file(inputs)) + "\n";
  const auto record = exists(folder / checked_file) ? read_file(folder / checked_file) : "";
  return record.starts_with(version) ? record : version;
}

bool is_listed(const Group& group, const std::string& record) {
  return record.find("\n" + group.name + "\n") != std::string::npos;
}

Error edited_meanwhile() {
  return bad_input("the experiment or a file that it uses was edited during this run",
                   "Run it again.");
}

} // namespace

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

void check_declarations(const MatrixSettings& settings, const std::vector<Group>& groups,
                        const Path& folder) {
  // The check costs a compilation for each group, and a test makes it for the built-in ones.
  if (is_built_in(settings.experiment)) {
    return;
  }
  const auto record = rendered_manifest(settings, folder) ? checked_groups(folder) : "";
  std::vector<std::string> mode;
  for (const auto& group : groups) {
    if (!is_listed(group, record)) {
      mode.push_back("--check=" + group.name);
    }
  }
  if (!mode.empty()) {
    generate(settings, mode);
  }
}

std::map<std::string, std::string> read_digests(const MatrixSettings& settings) {
  return parse_digests(generate(settings, {"--digests"}));
}

std::string draft_experiment(const DraftSource& source, const Path& folder) {
  Process drafter{{installation().python, "-B", variants_folder() / "generator/draft.py",
                   "--source=" + source.file, "--folder=" + folder.string(),
                   "--entry=" + source.entry, "--nvcc=" + find_toolkit().nvcc.string()}};
  for (const auto& each : source.include_folders) {
    drafter.arguments.push_back("--include=" + each);
  }
  for (const auto& flag : source.flags) {
    drafter.arguments.push_back("--flag=" + flag);
  }
  return output_of_generator(drafter);
}

Path default_build_folder(const MatrixSettings& settings) {
  const Path file = canonical(settings.experiment);
  const Path named = file.filename() == "experiment.toml" ? file.parent_path() : file.stem();
  auto label = named.filename().string().substr(0, 64);
  std::ranges::replace_if(
      label, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  if (!is_built_in(file)) {
    label += fmt::format("-{:06x}", std::hash<std::string>{}(file.string()) & 0xFFFFFF);
  }
  return installation().cache / (label + "-" + settings.architectures.at(0));
}

Matrix::Matrix(const MatrixSettings& settings, const Manifest& manifest, const Path& folder)
    : manifest_digest_(manifest.digest), folder_(project_for(settings, manifest), folder) {}

void Matrix::run_ninja(const std::vector<std::string>& targets) const {
  if (const auto failure = folder_.run_ninja(targets)) {
    throw tool_failed(*failure, "");
  }
}

void Matrix::render() const {
  const Path file = folder() / manifest_file;
  const auto started = file_time_now();
  remove(file);
  run_ninja({manifest_file});
  const auto manifest = parse_manifest(read_file(file));
  Fingerprints(folder()).record(fingerprints_beside(file),
                                {.files = {manifest.read.begin(), manifest.read.end()},
                                 .sought = {manifest.sought.begin(), manifest.sought.end()},
                                 .products = {file, folder() / arguments_file}},
                                started);
}

// A product that did not compile has no fingerprints, and nothing that could be out of date.
bool Matrix::is_unchanged(const std::vector<Product>& products) const {
  Fingerprints now(folder());
  return now.holds(fingerprints_beside(folder() / manifest_file)) &&
         std::ranges::all_of(products, [&](const Product& product) {
           const auto record = fingerprints_beside(paths().record(product));
           return !exists(record) || now.holds(record);
         });
}

void Matrix::note_checked(const std::vector<Group>& groups) const {
  auto record = checked_groups(folder());
  for (const auto& group : groups) {
    record += is_listed(group, record) ? "" : group.name + "\n";
  }
  write_file(folder() / checked_file, record);
}

void Matrix::build(const std::vector<Product>& products) const {
  for (int attempt = 0; attempt < most_build_attempts; ++attempt) {
    Fingerprints now(folder());
    const bool was_rendered = now.holds(fingerprints_beside(folder() / manifest_file));
    if (!was_rendered) {
      render();
    }
    if (parse_manifest(read_file(folder() / manifest_file)).digest != manifest_digest_) {
      throw edited_meanwhile();
    }
    // Ninja goes by dates, so each stale product's record is removed and Ninja is asked for it.
    std::vector<std::string> targets;
    for (const auto& product : products) {
      if (!now.holds(fingerprints_beside(paths().record(product)))) {
        remove(paths().record(product));
        targets.push_back(MatrixPaths{.targets = "rules"}.record(product));
      }
    }
    if (!targets.empty()) {
      run_ninja(targets);
    }
    if ((was_rendered && targets.empty()) || is_unchanged(products)) {
      return;
    }
  }
  throw files_keep_changing(folder());
}

void Matrix::require_unchanged(const std::vector<Product>& products) const {
  if (!is_unchanged(products)) {
    throw edited_meanwhile();
  }
}

} // namespace callcost
