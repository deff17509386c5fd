#include "project/build_step.hpp"

#include "read/scan.hpp"
#include "system/lto.hpp"

#include <fmt/core.h>

namespace callcost {

Flag input_flag(const Path& file) { return {"", file, {file}, true}; }

bool takes_output_of(const BuildStep& step, const BuildStep& maker) {
  return std::ranges::count(step.flags, input_flag(maker.output)) > 0;
}

Variables environment_for(const BuildStep& step) {
  auto variables = step.environment;
  if (step.runs_nvcc()) {
    variables["NVCC_PREPEND_FLAGS"] = variables["NVCC_APPEND_FLAGS"] = "";
  }
  return variables;
}

BuildStep link_like(const BuildStep& unit) {
  BuildStep link{.kind = StepKind::link, .folder = unit.folder, .program = unit.program};
  link.environment = unit.environment;
  link.appended_flags = unit.appended_flags;
  std::ranges::copy_if(unit.flags, std::back_inserter(link.flags), [](const Flag& flag) {
    return flag.is_architecture() || flag.name.starts_with("forward-unknown") ||
           scan::is_among(flag.name, {"ccbin", "Xcompiler", "Xlinker", "Xnvlink", "G", "L", "l",
                                      "allow-unsupported-compiler"});
  });
  if (unit.uses_lto()) {
    remove_lto(link.flags);
    link.flags.push_back(flag_of("-dlto"));
  }
  return link;
}

void add_device_link(Target& target) {
  const auto units = target.relocatable_units();
  auto& last = target.steps.back();
  // A device link in a library does not serve the objects that the last link is given itself.
  const auto is_left_to_nvcc = [&](const BuildStep* unit) {
    const auto reads_it = [&](const BuildStep& step) { return takes_output_of(step, *unit); };
    return last.kind == StepKind::link && last.runs_nvcc() && !last.has("nodlink") &&
           reads_it(last) && std::ranges::count_if(target.steps, reads_it) == 1;
  };
  if (units.empty() || (target.first_step(StepKind::device_link) != nullptr &&
                        std::ranges::none_of(units, is_left_to_nvcc))) {
    return;
  }
  const bool nvcc_links = last.kind == StepKind::link && last.runs_nvcc();
  auto link = nvcc_links ? last : link_like(*units[0]);
  if (!nvcc_links) {
    std::ranges::copy_if(last.flags, std::back_inserter(link.flags), &Flag::is_input);
  }
  link.kind = StepKind::device_link;
  link.has_own_command = false;
  link.output = last.output.parent_path() / "callcost_device_link.o";
  link.flags.push_back(flag_of("-Xcompiler=-fPIC"));
  last.flags.insert(std::ranges::find_if(last.flags, &Flag::is_input), input_flag(link.output));
  if (nvcc_links) {
    last.flags.push_back(flag_of("-nodlink"));
  }
  target.steps.insert(target.steps.end() - 1, link);
}

void remove_lto(std::vector<Flag>& flags) {
  std::erase_if(flags, [](const Flag& flag) { return flag.name == "dlto"; });
  for (auto& flag : flags) {
    auto value = flag.value;
    while (flag.is_architecture() && scan::contains(value, "lto_")) {
      flag = flag_of(fmt::format("-{}={}", flag.name, value.replace(value.find("lto_"), 3, "sm")));
    }
  }
}

Words lto_link_flags(const BuildStep& unit) {
  const auto repeated = link_flags(words_of(unit.flags));
  auto words = repeated.linker;
  for (const auto& flag : repeated.optimiser) {
    words.push_back("-Xnvlink=-Xnvvm=" + flag);
  }
  for (const auto& flag : repeated.assembler) {
    if (flag != "-v" && flag != "--verbose") {
      words.push_back("-Xptxas=" + flag);
    }
  }
  return words;
}

bool has_same_arithmetic(const BuildStep& unit, const BuildStep& other) {
  const auto arithmetic_of = [](const BuildStep& step) {
    const bool is_fast = step.has("use_fast_math");
    const auto is_on = [&](const char* name, bool usually) {
      return step.has(name) ? step.find(name)->value == "true" : usually;
    };
    return std::tuple(is_fast, is_on("fmad", true), is_on("ftz", is_fast),
                      is_on("prec-div", !is_fast), is_on("prec-sqrt", !is_fast));
  };
  return arithmetic_of(unit) == arithmetic_of(other);
}

void make_cubin_only(BuildStep& unit, const std::string& arch) {
  // The virtual architecture sets __CUDA_ARCH__, so it stays what it was.
  auto kept = flag_of("-arch=" + arch);
  for (const auto& flag : unit.flags) {
    kept = flag.name == "gencode" && image_of(flag).code == arch ? flag : kept;
  }
  std::erase_if(unit.flags, std::mem_fn(&Flag::is_architecture));
  unit.flags.insert(unit.flags.end(), {kept, flag_of("-cubin")});
  unit.output.replace_extension(".cubin");
}

void drop_steps(Target& target, const std::function<bool(const BuildStep&)>& is_dropped) {
  std::set<std::string> outputs;
  for (const auto& step : target.steps) {
    if (is_dropped(step)) {
      outputs.insert(step.output);
    }
  }
  std::erase_if(target.steps, is_dropped);
  for (auto& step : target.steps) {
    std::erase_if(step.flags,
                  [&](const Flag& flag) { return flag.is_input && outputs.contains(flag.value); });
  }
}

void make_whole_program(Target& target, const std::set<Path>& objects) {
  for (auto& step : target.steps) {
    if (objects.contains(step.output)) {
      std::erase_if(step.flags, [](const Flag& flag) { return flag.name == "rdc"; });
      remove_lto(step.flags);
    }
  }
  if (target.relocatable_units().empty()) {
    drop_steps(target, [](const BuildStep& step) { return step.kind == StepKind::device_link; });
  }
}

} // namespace callcost
