#include "model/architecture.hpp"
#include "model/error.hpp"
#include "read/cubin.hpp"
#include "read/symbol.hpp"

#include <algorithm>

namespace callcost {
namespace {

// A shared variable outside the kernel gets its place, and so counts, only at the link.
bool uses_outer_shared_memory(const Cubin& cubin, const Symbol& kernel) {
  return std::ranges::any_of(cubin.sections[kernel.section].relocations, [&](const auto& entry) {
    const auto& symbol = cubin.symbols[entry.symbol];
    return symbol.is_shared && symbol.size > 0 &&
           !cubin.sections[symbol.section].name.ends_with(kernel.name);
  });
}

Resources resources_of(const Cubin& cubin, const Symbol& kernel) {
  const auto* shared = cubin.find_section(".nv.shared." + std::string(kernel.name));
  Resources resources{.registers = kernel.registers, .stack_bytes = kernel.stack_bytes};
  resources.shared_bytes = shared == nullptr ? 0 : static_cast<std::uint32_t>(shared->size);
  // The link, or ptxas for a whole program, lays the kernel's memory out after the system's.
  if (!cubin.relocatable && architecture_number(cubin.arch) >= 90 &&
      resources.shared_bytes >= system_shared_bytes) {
    resources.reserved_shared_bytes = system_shared_bytes;
  }
  return resources;
}

} // namespace

const Section* Cubin::find_section(std::string_view name) const {
  const auto found = section_index.find(name);
  return found == section_index.end() ? nullptr : &sections[found->second];
}

const Symbol* Cubin::find_symbol(std::string_view name) const {
  const auto found = symbol_index.find(name);
  return found == symbol_index.end() ? nullptr : &symbols[found->second];
}

// A call's return address is relocated too, so this finds indirect calls as well.
bool makes_calls(const Cubin& cubin, const Symbol& kernel) {
  return std::ranges::any_of(cubin.sections[kernel.section].relocations, [&](const auto& entry) {
    return cubin.symbols[entry.symbol].is_function;
  });
}

std::vector<Kernel> kernels_of(const Cubin& cubin) {
  std::vector<Kernel> kernels;
  for (const auto& symbol : cubin.symbols) {
    if (symbol.is_kernel) {
      kernels.push_back(
          {.symbol = std::string(symbol.name),
           .name = stable_name(symbol.name),
           .arch = cubin.arch,
           .resources = resources_of(cubin, symbol),
           .awaits_link = cubin.relocatable &&
                          (makes_calls(cubin, symbol) || uses_outer_shared_memory(cubin, symbol))});
    }
  }
  return kernels;
}

void set_register_count(const Symbol& function, std::int64_t registers, std::string& cubin_bytes) {
  for (const auto& field : function.register_fields) {
    cubin_bytes.replace(field.offset, field.width, field.width, '\0');
    cubin_bytes[field.offset] = static_cast<char>(registers);
  }
}

std::string with_register_count(std::string cubin_bytes, const std::string& kernel_symbol,
                                std::int64_t registers) {
  const auto cubin = parse_cubin(cubin_bytes);
  const auto* kernel = cubin.find_symbol(kernel_symbol);
  if (kernel == nullptr || kernel->register_fields.empty()) {
    throw bad_input("the cubin has no register count for " + kernel_symbol,
                    "Name the kernel by its mangled symbol.");
  }
  set_register_count(*kernel, registers, cubin_bytes);
  return cubin_bytes;
}

} // namespace callcost
