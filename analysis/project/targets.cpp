#include "project/targets.hpp"

#include "read/scan.hpp"

#include <fmt/core.h>

#include <utility>

namespace callcost {
namespace {

using Makers = std::map<Path, const BuildStep*>;

bool is_archive(const BuildStep& step) { return step.kind == StepKind::archive; }

// A script may write one file several times. Each version gets a name of its own, so that a link
// keeps the objects that it was given. An archive that is written again keeps its members.
void name_each_version(Steps& steps) {
  std::map<Path, std::size_t> latest;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    auto& step = steps[index];
    if (step.kind == StepKind::device_code) {
      continue;
    }
    const auto [known, is_new] = latest.try_emplace(step.output, index);
    const auto earlier = std::exchange(known->second, index);
    if (is_new) {
      continue;
    }
    auto& old = steps[earlier];
    if (is_archive(old) && is_archive(step)) {
      std::erase_if(step.flags,
                    [&](auto& flag) { return std::ranges::count(old.flags, flag) > 0; });
      step.flags.insert(step.flags.begin(), old.flags.begin(), old.flags.end());
    }
    const auto was = input_flag(old.output);
    old.output.replace_filename(fmt::format("{}.{}", earlier, old.output.filename().string()));
    old.is_overwritten = true;
    for (auto between = earlier; between < index; ++between) {
      std::ranges::replace(steps[between].flags, was, input_flag(old.output));
    }
  }
}

// The archive that -lNAME stands for. Empty for a shared library, or for one of the system's.
Path archive_for(const Flag& library, const BuildStep& link, const Makers& makers) {
  std::string_view name = library.value;
  const auto archive = scan::take(name, ":") ? std::string(name) : fmt::format("lib{}.a", name);
  for (const auto& flag : link.flags) {
    if (flag.name != "L") {
      continue;
    }
    const auto folder = link.folder / flag.value;
    if (exists(folder / fmt::format("lib{}.so", library.value)) && !link.has("static")) {
      break;
    }
    if (auto file = (folder / archive).lexically_normal(); makers.contains(file) || exists(file)) {
      return file;
    }
  }
  return {};
}

// The output that `file` is, under another name or as a copy, as after `make install`.
Path original_of(const Path& file, const Makers& makers) {
  if (makers.contains(file) || !is_regular_file(file)) {
    return file;
  }
  for (const auto& [output, step] : makers) {
    if (output.filename() == file.filename() && is_regular_file(output) &&
        (equivalent(output, file) ||
         (file_size(output) == file_size(file) && read_file(output) == read_file(file)))) {
      return output;
    }
  }
  return file;
}

// Turns each way in which a link can name another step's output into an input.
void connect(BuildStep& link, const Makers& makers) {
  for (auto& flag : link.flags) {
    const auto file = flag.name == "l"    ? archive_for(flag, link, makers)
                      : flag.name.empty() ? (link.folder / flag.value).lexically_normal()
                                          : Path();
    const auto maker = makers.find(original_of(file, makers));
    if (maker != makers.end() && maker->second->kind != StepKind::link) {
      flag = input_flag(maker->first);
    } else if (flag.name == "l" && !file.empty() &&
               file.string().starts_with(link.folder.string())) {
      flag = input_flag(file); // so that the audit can tell that it is prebuilt
    }
  }
}

void add_with_inputs(const BuildStep& step, const Makers& makers, std::set<Path>& seen,
                     Steps& ordered) {
  if (!seen.insert(step.output).second) {
    return;
  }
  for (const auto& flag : step.flags) {
    if (const auto maker = makers.find(flag.value); flag.is_input && maker != makers.end()) {
      add_with_inputs(*maker->second, makers, seen, ordered);
    }
  }
  ordered.push_back(step);
}

// CMake names a target in the folder of its device link, or else of its first object.
std::string name_of(const BuildStep& link, const Makers& makers) {
  const BuildStep* own = nullptr;
  for (const auto& flag : link.flags) {
    const auto maker = makers.find(flag.value);
    if (maker != makers.end() && !is_archive(*maker->second) &&
        (own == nullptr || maker->second->kind == StepKind::device_link)) {
      own = maker->second;
    }
  }
  return owner_of(own != nullptr ? *own : link, link.output.filename());
}

} // namespace

std::string owner_of(const BuildStep& step, const std::string& otherwise) {
  auto owner = otherwise;
  bool follows_cmake_files = false;
  for (const auto& part : step.output) {
    owner = follows_cmake_files && part.extension() == ".dir" ? part.stem().string() : owner;
    follows_cmake_files = part == "CMakeFiles";
  }
  return owner;
}

std::vector<Target> targets_of(Steps& steps) {
  name_each_version(steps);
  Makers makers;
  for (const auto& step : steps) {
    if (step.kind != StepKind::device_code) {
      makers.emplace(step.output, &step);
    }
  }
  std::set<Path> inputs;
  for (auto& step : steps) {
    if (step.source.empty()) {
      connect(step, makers);
      std::ranges::for_each(step.flags, [&](const Flag& flag) { inputs.insert(flag.value); });
    }
  }
  std::vector<Target> targets;
  for (const auto& [output, step] : makers) {
    if (!step->source.empty() || step->is_overwritten ||
        (step->kind == StepKind::device_link && inputs.contains(output))) {
      continue;
    }
    Target target{.name = name_of(*step, makers), .binary = output};
    std::set<Path> seen;
    add_with_inputs(*step, makers, seen, target.steps);
    targets.push_back(std::move(target));
  }
  return targets;
}

} // namespace callcost
