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

// Before 12.8 nvcc has no -ltoir, and gives the same code only inside a fatbin.
bool writes_bare_lto_code(const Toolkit& toolkit) {
  return toolkit.release() >= CudaRelease{12, 8};
}

// The flags that make a unit's product, and the end of that file's name.
std::pair<Arguments, std::string> unit_form(const Recipe& recipe, const Toolkit& toolkit) {
  const auto arch = "-arch=" + recipe.arch;
  if (recipe.link == Link::none) {
    return {{arch, "-lineinfo", "-cubin", "-Xptxas=-v"}, ""};
  }
  if (recipe.link == Link::rdc) {
    return {{arch, "-lineinfo", "-rdc=true", "-cubin", "-Xptxas=-v"}, ".rdc.cubin"};
  }
  // Neither form holds PTX or machine code, so neither can be linked without LTO by mistake.
  if (writes_bare_lto_code(toolkit)) {
    return {{arch, "-lineinfo", "-rdc=true", "-dlto", "-ltoir"}, ".ltoir"};
  }
  const auto number = recipe.arch.substr(recipe.arch.find('_') + 1);
  return {{fmt::format("-gencode=arch=compute_{0},code=lto_{0}", number), "-lineinfo", "-rdc=true",
           "-fatbin"},
          ".fatbin"};
}

Step link_step(const Recipe& recipe, const Toolkit& toolkit, const Path& jit_linker,
               const Arguments& inputs) {
  const auto arch = "-arch=" + recipe.arch;
  const bool is_jit = recipe.link == Link::jit_lto;
  Arguments arguments{toolkit.nvlink, arch, "-v"};
  if (is_jit) {
    arguments = {jit_linker,  "--jit-link", find_library(toolkit, "libnvJitLink.so"), arch, "-lto",
                 "-lineinfo", "-verbose"};
  } else if (recipe.link == Link::lto) {
    append(arguments, {"-dlto", "-nvvmpath=nvvm"});
  }
  if (recipe.link != Link::rdc) {
    const auto repeated = link_flags(recipe.flags);
    arguments.emplace_back("-Xptxas=-v");
    append(arguments, repeated.linker);
    for (const auto& flag : repeated.optimiser) {
      if (is_jit || takes_optimiser_flags(toolkit)) {
        arguments.push_back(is_jit ? flag : "-Xnvvm=" + flag);
      }
    }
    for (const auto& flag : repeated.assembler) {
      arguments.push_back("-Xptxas=" + flag);
    }
  }
  append(arguments, inputs);
  if (recipe.link == Link::lto && !writes_bare_lto_code(toolkit)) {
    // That nvlink refuses an LTO link without this library, though it takes nothing from it.
    arguments.push_back(find_library(toolkit, "libcudadevrt.a"));
  }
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
  const auto [form, ending] = unit_form(recipe, toolkit);
  for (const auto& [unit, text] : recipe.units) {
    Arguments arguments{toolkit.nvcc};
    append(arguments, form);
    append(arguments, recipe.flags);
    objects.push_back(is_linked ? unit + ending : product_name(recipe));
    // nvcc's own -MD would preprocess the unit once more, for the host code that is not built here.
    const auto list_headers = fmt::format("-Xcompiler=-MD,-MF,{}.d", unit);
    append(arguments, {list_headers, source_name(recipe, unit), "-o", objects.back()});
    steps.push_back({arguments, unit + (is_optimised_at_link ? ".nvcc.txt" : ".ptxas.txt")});
  }
  if (is_linked) {
    steps.push_back(link_step(recipe, toolkit, jit_linker, objects));
  }
  // -g is for the user who reads the listing.
  Arguments disassemble{nvdisasm_for(recipe.arch, toolkit.nvdisasm), "-g", product_name(recipe)};
  disassemble.insert(disassemble.begin() + 1, listing_flags.begin(), listing_flags.end());
  steps.push_back({disassemble, listing_file, false});
  return steps;
}

} // namespace callcost
