#include "recipe.hpp"

#include "host_steps.hpp"
#include "model/products.hpp"
#include "system/lto.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

using Arguments = std::vector<std::string>;

void append(Arguments& arguments, const Arguments& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

Step link_step(const Recipe& recipe, const Toolkit& toolkit, const Path& jit_linker,
               const Arguments& inputs) {
  const auto arch = "-arch=" + recipe.arch;
  const bool is_jit = recipe.link == Link::jit_lto;
  Arguments arguments{toolkit.root / "bin/nvlink", arch, "-v"};
  if (is_jit) {
    arguments = {jit_linker, "--jit-link", find_library(toolkit, "libnvJitLink.so"),
                 arch,       "-lto",       "-lineinfo",
                 "-verbose", "-no-cache"};
  } else if (recipe.link == Link::lto) {
    append(arguments, {"-dlto", "-nvvmpath=nvvm"});
  }
  if (recipe.link != Link::rdc) {
    const auto repeated = link_flags(recipe.flags);
    arguments.emplace_back("-Xptxas=-v");
    append(arguments, repeated.linker);
    for (const auto& flag : repeated.optimiser) {
      arguments.push_back(is_jit ? flag : "-Xnvvm=" + flag);
    }
    for (const auto& flag : repeated.assembler) {
      arguments.push_back("-Xptxas=" + flag);
    }
  }
  append(arguments, inputs);
  append(arguments, {"-o", product_name(recipe)});
  return {arguments, is_jit ? "nvjitlink.txt" : "nvlink.txt"};
}

} // namespace

std::string source_name(const Recipe& recipe, const std::string& unit) {
  return unit + (recipe.link == Link::host ? ".cpp" : ".cu");
}

std::string product_name(const Recipe& recipe) {
  if (recipe.link == Link::host) {
    return host_library_file;
  }
  return recipe.target == VariantTarget::cpu ? cpu_library_file : cubin_file;
}

std::vector<Step> steps_of(const Recipe& recipe, const Toolkit& toolkit, const Path& jit_linker) {
  if (recipe.link == Link::host) {
    return {host_code_step(recipe, toolkit)};
  }
  if (recipe.target == VariantTarget::cpu) {
    return cpu_steps(recipe, toolkit);
  }
  const bool is_linked = recipe.link != Link::none;
  const bool is_optimised_at_link = is_linked && recipe.link != Link::rdc;
  std::vector<Step> steps;
  Arguments objects;
  for (const auto& [unit, text] : recipe.units) {
    Arguments arguments{toolkit.nvcc, "-arch=" + recipe.arch, "-lineinfo"};
    append(arguments, is_linked ? Arguments{"-rdc=true"} : Arguments{});
    // Unlike an object file, an .ltoir file cannot be linked without LTO by mistake.
    append(arguments,
           is_optimised_at_link ? Arguments{"-dlto", "-ltoir"} : Arguments{"-cubin", "-Xptxas=-v"});
    append(arguments, recipe.flags);
    objects.push_back(is_linked ? unit + (is_optimised_at_link ? ".ltoir" : ".rdc.cubin")
                                : product_name(recipe));
    append(arguments, {"-MD", "-MF", unit + ".d", source_name(recipe, unit), "-o", objects.back()});
    steps.push_back({arguments, unit + (is_optimised_at_link ? ".nvcc.txt" : ".ptxas.txt")});
  }
  if (is_linked) {
    steps.push_back(link_step(recipe, toolkit, jit_linker, objects));
  }
  Arguments disassemble{toolkit.nvdisasm, product_name(recipe)};
  if (recipe.lists_inlining) {
    disassemble.insert(disassemble.begin() + 1, "-gi");
  }
  disassemble.insert(disassemble.begin() + 1, listing_flags.begin(), listing_flags.end());
  steps.push_back({disassemble, listing_file, false});
  return steps;
}

} // namespace callcost
