#include "tune/sources.hpp"

#include "read/scan.hpp"

namespace callcost {
namespace {

bool holds_installed_files(const Path& folder) {
  std::error_code unreadable;
  return scan::is_among(folder.string(), {"/usr", "/opt", "/nix"}) ||
         scan::is_among(folder.filename().string(), {"site-packages", "dist-packages",
                                                     "vcpkg_installed", ".conan", ".conan2"}) ||
         exists(folder / "conda-meta", unreadable) ||
         exists(folder / ".spack/spec.json", unreadable);
}

} // namespace

ProjectSources::ProjectSources(BuildRunner& build_runner, const Target& target, const Rebuild& own)
    : target_(target), toolkit_(weakly_canonical(build_runner.toolkit().root)) {
  std::vector<std::pair<const BuildStep*, const Task*>> tasks;
  for (const auto& step : target.steps) {
    if (step.kind == StepKind::cuda_compile) {
      tasks.emplace_back(&step, own.tasks.at(step.output));
    } else if (step.kind == StepKind::host_compile) {
      auto listing = step;
      listing.flags.push_back(flag_of("-M"));
      tasks.emplace_back(&step, &build_runner.add(listing, "host-headers", {}));
    }
  }
  build_runner.run_tasks();
  for (const auto& [step, task] : tasks) {
    if (auto files = BuildRunner::files_read_by(*task)) {
      reads_[{step->source, step->output}] = std::move(*files);
    }
  }
}

bool ProjectSources::reads(const BuildStep& step, const Path& file) const {
  const auto known = reads_.find({step.source, step.output});
  return known != reads_.end() ? known->second.contains(file) : step.kind == StepKind::cuda_compile;
}

const BuildStep* ProjectSources::unit_for(const Path& file, const Path& beside) const {
  const BuildStep* best = nullptr;
  const auto rank = [&](const BuildStep& step) {
    return std::pair(step.source.filename() == file.filename(), reads(step, beside));
  };
  for (const auto& step : target_.steps) {
    if (step.kind == StepKind::cuda_compile && reads(step, file) &&
        (best == nullptr || rank(step) > rank(*best))) {
      best = &step;
    }
  }
  return best;
}

std::set<Path> ProjectSources::shared_with_host() const {
  std::set<Path> files;
  for (const auto& step : target_.steps) {
    if (const auto known = reads_.find({step.source, step.output});
        step.kind == StepKind::host_compile && known != reads_.end()) {
      files.insert(known->second.begin(), known->second.end());
    }
  }
  std::erase_if(files,
                [&](const Path& file) { return !is_users(file) || unit_for(file, {}) == nullptr; });
  return files;
}

// A project may itself lie under /opt or in a conda environment, so only the folders that do not
// also hold the project count.
bool ProjectSources::is_users(const Path& file) const {
  const auto root = weakly_canonical(target_.root) / "";
  for (auto folder = file.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    const bool is_installed = folder == toolkit_ || holds_installed_files(folder);
    if (is_installed && (!lies_under(root, folder) || !lies_under(file, root))) {
      return false;
    }
  }
  return !is_generated(target_, file);
}

} // namespace callcost
