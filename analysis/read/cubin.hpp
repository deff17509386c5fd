#pragma once

#include "model/kernel.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace callcost {

// Where a little-endian number lies in a file.
struct FileField {
  std::size_t offset = 0;
  std::size_t width = 0;
};

struct Relocation {
  std::uint64_t offset = 0;
  std::uint32_t type = 0;
  std::uint32_t symbol = 0; // a valid index
  std::int64_t addend = 0;
};

struct Section {
  std::string_view name;
  std::string_view bytes; // empty for memory that the file does not hold
  std::uint64_t size = 0;
  std::vector<Relocation> relocations; // by offset
  // The addresses of the spills under pressure, sorted. Empty where its ptxas did not mark them.
  std::optional<std::vector<std::uint32_t>> spill_marks;
  OptionalCount max_threads; // in a block, where the section's kernel has launch bounds
};

struct Symbol {
  std::string_view name;
  std::size_t section = 0; // a valid index; 0 where the symbol is not defined here
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool is_function = false;
  bool is_kernel = false;
  bool is_shared = false;    // a __shared__ variable
  bool has_namesake = false; // set on the one that find_symbol gives
  OptionalCount registers;
  OptionalCount stack_bytes; // once linked, with the callees'; empty where that has no bound
  std::vector<FileField> register_fields;
  // The linker's view of indirect calls: signatures by number, matched by equality.
  std::optional<std::uint32_t> address_taken_as;
  std::vector<std::uint32_t> calls_signatures;
};

// A cubin's views point into the bytes that it was read from.
struct Cubin {
  std::string arch;
  bool relocatable = false;
  std::vector<Section> sections;
  std::vector<Symbol> symbols;
  std::unordered_map<std::string_view, std::size_t> section_index;
  std::unordered_map<std::string_view, std::size_t> symbol_index;

  [[nodiscard]] const Section* find_section(std::string_view name) const;
  [[nodiscard]] const Symbol* find_symbol(std::string_view name) const;
};

bool is_cubin(std::string_view first_bytes);

// Throws if the file is truncated or damaged. The error does not name the file.
Cubin parse_cubin(std::string_view bytes);

// Throws if a 64-bit ELF file of any machine ends before its table of sections does.
void check_elf_is_whole(std::string_view first_bytes, std::uint64_t file_size);

// Whether a kernel calls functions that lie in other sections.
bool makes_calls(const Cubin& cubin, const Symbol& kernel);

// Registers, stack and shared memory, as `cuobjdump -res-usage` gives them. Spills are unknown.
std::vector<Kernel> kernels_of(const Cubin& cubin);

// `cubin_bytes` are those that the symbol was read from, or a copy.
void set_register_count(const Symbol& function, std::int64_t registers, std::string& cubin_bytes);

// The cubin with a higher register count for one kernel, so that fewer warps fit. Unlike padding
// with shared memory, that takes nothing from the L1 cache. Throws if the kernel has no count.
std::string with_register_count(std::string cubin_bytes, const std::string& kernel_symbol,
                                std::int64_t registers);

} // namespace callcost
