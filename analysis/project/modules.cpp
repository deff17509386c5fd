#include "project/modules.hpp"

#include "model/architecture.hpp"
#include "read/symbol.hpp"
#include "system/mapped_file.hpp"
#include "tools/binaries.hpp"
#include "tools/gpus.hpp"

#include <set>

namespace callcost {
namespace {

bool holds_no_state(const std::string& name, std::uint64_t size) {
  const auto starts = [&](auto... prefixes) { return (name.starts_with(prefixes) || ...); };
  // The C++ libraries' variables of one byte are empty objects, such as thrust::seq.
  return starts("$", "__unnamed_", "__cudart_", "__cr_", "__const_", "vtable for ", "VTT for ",
                "construction vtable for ", "precalc_xorwow_", "mrg32k3aM") ||
         (size == 1 && starts("cuda::", "thrust::", "cub::", "cooperative_groups::"));
}

} // namespace

std::vector<ModuleVariable> variables_of(const Cubin& cubin) {
  std::vector<ModuleVariable> variables;
  for (const auto& symbol : cubin.symbols) {
    const auto section = cubin.sections[symbol.section].name;
    const bool is_constant = section == ".nv.constant3";
    if (symbol.size == 0 || symbol.name.starts_with('.') ||
        (!is_constant && section != ".nv.global" && section != ".nv.global.init")) {
      continue;
    }
    auto name = symbol.name.starts_with('$') ? std::string(symbol.name) : stable_name(symbol.name);
    if (!holds_no_state(name, symbol.size)) {
      variables.push_back({std::string(symbol.name), std::move(name), symbol.size, is_constant});
    }
  }
  return variables;
}

KernelModules modules_of(const Path& program, const Device& device, const Toolkit& toolkit,
                         const Path& folder) {
  create_directories(folder);
  KernelModules modules;
  for (const auto& path : cubins_of(program, folder, {toolkit.cuobjdump, toolkit.nvdisasm})) {
    const MappedFile file(path);
    const auto cubin = parse_cubin(file.bytes());
    if (cubin.relocatable || !runs_on(cubin.arch, device)) {
      continue;
    }
    const auto variables = variables_of(cubin);
    for (const auto& symbol : cubin.symbols) {
      if (!symbol.is_kernel) {
        continue;
      }
      // The driver takes the latest architecture that the GPU runs, and sm_90a before sm_90.
      const auto rank = [](const std::string& arch) {
        return std::pair(architecture_number(arch), arch.size());
      };
      auto& known = modules[stable_name(symbol.name)];
      std::erase_if(known, [&](const auto& other) { return rank(other.arch) < rank(cubin.arch); });
      if (known.empty() || known[0].arch == cubin.arch) {
        known.push_back({path, cubin.arch, std::string(symbol.name), variables});
      }
    }
  }
  return modules;
}

VariableMatch match_variables(const std::vector<ModuleVariable>& of_program,
                              const std::vector<ModuleVariable>& of_build) {
  std::map<std::pair<std::string, std::uint64_t>, std::vector<std::size_t>> namesakes;
  for (std::size_t index = 0; index < of_program.size(); ++index) {
    namesakes[{of_program[index].name, of_program[index].size}].push_back(index);
  }
  VariableMatch match;
  std::set<std::size_t> matched;
  bool has_one_of_its_own = false;
  for (const auto& variable : of_build) {
    auto sources = namesakes[{variable.name, variable.size}];
    // A static variable's symbol names its source, so the same symbol is the same variable.
    const auto is_other = [&](std::size_t index) {
      return of_program[index].symbol != variable.symbol;
    };
    if (!std::ranges::all_of(sources, is_other)) {
      std::erase_if(sources, is_other);
    }
    has_one_of_its_own |= sources.empty();
    for (const auto index : sources) {
      matched.insert(index);
      match.copies.push_back({index, variable.symbol, 0, variable.size, variable.is_constant});
    }
  }
  match.is_doubtful = has_one_of_its_own && matched.size() < of_program.size();
  return match;
}

} // namespace callcost
