#include "read/cubin.hpp"

#include "read/elf_bytes.hpp"
#include "read/spill_marks.hpp"
#include "read/symbol.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

namespace callcost {
namespace {

using namespace elf;

constexpr unsigned char entry_flag = 0x10;  // in a symbol's st_other
constexpr unsigned char memory_mask = 0xe0; // likewise
constexpr unsigned char shared_memory = 0x40;
constexpr std::uint8_t max_threads_attribute = 0x05;
constexpr std::uint8_t frame_attribute = 0x11;
constexpr std::uint8_t min_stack_attribute = 0x12;
constexpr std::uint8_t register_count_attribute = 0x2f;
constexpr std::uint8_t accelerated_attribute = 9; // in .nv.compat
constexpr std::uint32_t no_bound = 0xffffffff;

// The attribute has three extents. Launch bounds set the first, and leave the others at 1.
OptionalCount max_threads_in(std::string_view attributes) {
  OptionalCount threads;
  each_attribute(attributes, [&](std::uint8_t number, std::string_view value) {
    if (number == max_threads_attribute && value.size() >= 12) {
      threads = value_at<std::uint32_t>(value, 0) * value_at<std::uint32_t>(value, 4) *
                value_at<std::uint32_t>(value, 8);
    }
  });
  return threads;
}

class CubinParser {
public:
  explicit CubinParser(std::string_view bytes)
      : bytes_(bytes), file_(value_at<Elf64_Ehdr>(bytes, 0)) {}

  Cubin parse() {
    read_sections();
    for (std::size_t index = 0; index < headers_.size(); ++index) {
      if (headers_[index].sh_type == SHT_SYMTAB && cubin_.symbols.empty()) {
        read_symbols(index);
      }
    }
    for (std::size_t index = 0; index < headers_.size(); ++index) {
      const auto name = cubin_.sections[index].name;
      if (headers_[index].sh_type == SHT_REL || headers_[index].sh_type == SHT_RELA) {
        read_relocations(index);
      } else if (name == ".nv.info" || name == ".nv.merc.nv.info") {
        read_attributes(index);
      } else if (name.starts_with(".nv.info.")) {
        auto& code = cubin_.sections[checked_section(headers_[index].sh_info)];
        code.spill_marks = spill_marks_in(cubin_.sections[index].bytes);
        code.max_threads = max_threads_in(cubin_.sections[index].bytes);
      } else if (name == ".nv.callgraph") {
        read_call_graph(cubin_.sections[index].bytes);
      }
    }
    for (auto& section : cubin_.sections) {
      std::ranges::stable_sort(section.relocations, {}, &Relocation::offset);
    }
    cubin_.relocatable = file_.e_type == ET_REL;
    cubin_.arch = architecture();
    return std::move(cubin_);
  }

private:
  // Parts that overlap would let a small file cost any amount of time and memory.
  void spend(std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > 16 * bytes_.size()) {
      refuse("its parts overlap");
    }
  }

  std::size_t checked_section(std::uint64_t index) const {
    if (index >= headers_.size()) {
      refuse("it names a section that it lacks");
    }
    return index;
  }

  std::string_view string_at(std::uint64_t table, std::uint32_t offset) {
    const auto strings = cubin_.sections[checked_section(table)].bytes;
    const auto end = strings.find('\0', offset);
    if (end == std::string_view::npos) {
      refuse("a name has no end");
    }
    const auto name = strings.substr(offset, end - offset);
    check_name_length(name);
    spend(name.size());
    return name;
  }

  void read_sections() {
    // With 65,280 sections or more, the first header holds the count and the names' index.
    const auto first = value_at<Elf64_Shdr>(bytes_, file_.e_shoff);
    const std::uint64_t count = file_.e_shnum != 0 ? file_.e_shnum : first.sh_size;
    for (std::uint64_t index = 0; index < count; ++index) {
      headers_.push_back(value_at<Elf64_Shdr>(bytes_, file_.e_shoff + index * sizeof first));
    }
    for (const auto& header : headers_) {
      // Relocatable cubins have types of their own for global, local and shared memory.
      const auto own_type = header.sh_type - SHT_LOPROC;
      const bool is_memory = header.sh_type == SHT_NOBITS || header.sh_type == SHT_NULL ||
                             own_type == 7 || own_type == 9 || own_type == 0xa || own_type == 0x15;
      cubin_.sections.push_back(
          {.bytes = is_memory ? "" : slice(bytes_, header.sh_offset, header.sh_size),
           .size = header.sh_size});
      spend(cubin_.sections.back().bytes.size());
    }
    const std::uint64_t names = file_.e_shstrndx != SHN_XINDEX ? file_.e_shstrndx : first.sh_link;
    for (std::size_t index = 0; index < headers_.size(); ++index) {
      cubin_.sections[index].name = string_at(names, headers_[index].sh_name);
      cubin_.section_index.emplace(cubin_.sections[index].name, index);
    }
  }

  void read_symbols(std::size_t table) {
    const auto bytes = cubin_.sections[table].bytes;
    const auto wide = std::ranges::find(headers_, SHT_SYMTAB_SHNDX, &Elf64_Shdr::sh_type);
    for (std::size_t index = 0; index < bytes.size() / sizeof(Elf64_Sym); ++index) {
      const auto entry = value_at<Elf64_Sym>(bytes, index * sizeof(Elf64_Sym));
      std::size_t section = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : 0;
      if (entry.st_shndx == SHN_XINDEX && wide != headers_.end()) {
        section = value_at<std::uint32_t>(bytes_, wide->sh_offset + 4 * index);
      }
      Symbol symbol{.name = string_at(headers_[table].sh_link, entry.st_name),
                    .section = checked_section(section),
                    .offset = entry.st_value,
                    .size = entry.st_size,
                    .is_function = ELF64_ST_TYPE(entry.st_info) == STT_FUNC};
      symbol.is_kernel = symbol.is_function && section != 0 && (entry.st_other & entry_flag) != 0;
      symbol.is_shared = (entry.st_other & memory_mask) == shared_memory;
      // Before sm_90 the top byte of sh_info holds the count too, and a link does not update it.
      if (const auto count = headers_[section].sh_info >> 24U;
          count != 0 && symbol.is_function && symbol.offset == 0) {
        symbol.registers = count;
        symbol.register_fields.push_back(
            {file_.e_shoff + section * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_info) + 3, 1});
      }
      if (const auto [first, is_new] = cubin_.symbol_index.emplace(symbol.name, index); !is_new) {
        cubin_.symbols[first->second].has_namesake = true;
      }
      cubin_.symbols.push_back(std::move(symbol));
    }
  }

  void read_relocations(std::size_t index) {
    const auto bytes = cubin_.sections[index].bytes;
    const bool has_addend = headers_[index].sh_type == SHT_RELA;
    const auto step = has_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    auto& target = cubin_.sections[checked_section(headers_[index].sh_info)];
    for (std::size_t at = 0; at + step <= bytes.size(); at += step) {
      const auto entry = value_at<Elf64_Rel>(bytes, at);
      if (ELF64_R_SYM(entry.r_info) >= cubin_.symbols.size()) {
        refuse("it names a symbol that it lacks");
      }
      target.relocations.push_back({entry.r_offset,
                                    static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info)),
                                    static_cast<std::uint32_t>(ELF64_R_SYM(entry.r_info)),
                                    has_addend ? value_at<Elf64_Rela>(bytes, at).r_addend : 0});
    }
  }

  // From sm_100 on the attributes have a second copy, for a second form of the code.
  void read_attributes(std::size_t index) {
    const bool is_copy = cubin_.sections[index].name != ".nv.info";
    // Until the link, only a function's own frame is known.
    const auto stack_attribute = file_.e_type == ET_REL ? frame_attribute : min_stack_attribute;
    each_attribute(cubin_.sections[index].bytes, [&](std::uint8_t number, std::string_view value) {
      if (number != register_count_attribute && number != stack_attribute) {
        return;
      }
      std::size_t owner = value_at<std::uint32_t>(value, 0);
      if (is_copy) {
        const auto table = checked_section(headers_[index].sh_link);
        const auto entry =
            value_at<Elf64_Sym>(cubin_.sections[table].bytes, owner * sizeof(Elf64_Sym));
        const auto found =
            cubin_.symbol_index.find(string_at(headers_[table].sh_link, entry.st_name));
        owner = found == cubin_.symbol_index.end() ? cubin_.symbols.size() : found->second;
      }
      if (owner >= cubin_.symbols.size()) {
        return;
      }
      auto& symbol = cubin_.symbols[owner];
      const auto figure = value_at<std::uint32_t>(value, 4);
      if (number == register_count_attribute) {
        symbol.registers = is_copy ? symbol.registers : OptionalCount(figure);
        symbol.register_fields.push_back(
            {static_cast<std::size_t>(value.data() - bytes_.data()) + 4, 4});
      } else if (!is_copy && figure != no_bound) {
        symbol.stack_bytes = figure;
      }
    });
  }

  // The call graph is pairs of numbers, in lists that each open with a pair (0, -n).
  void read_call_graph(std::string_view bytes) {
    constexpr std::uint32_t address_taken = no_bound - 1;
    constexpr std::uint32_t indirect_callers = no_bound - 2;
    std::uint32_t list = 0;
    for (std::size_t at = 0; at + 8 <= bytes.size(); at += 8) {
      const auto symbol = value_at<std::uint32_t>(bytes, at);
      const auto value = value_at<std::uint32_t>(bytes, at + 4);
      if (symbol == 0) {
        list = value;
      } else if (symbol < cubin_.symbols.size() && list == address_taken) {
        cubin_.symbols[symbol].address_taken_as = value;
      } else if (symbol < cubin_.symbols.size() && list == indirect_callers) {
        cubin_.symbols[symbol].calls_signatures.push_back(value);
      }
    }
  }

  // Version 8 of the ABI, which came with CUDA 12.8 for sm_100, moved the number and the "a".
  std::string architecture() const {
    const bool is_new = file_.e_ident[EI_ABIVERSION] >= 8;
    bool accelerated = (file_.e_flags & (is_new ? 0x8U : 0x800U)) != 0;
    if (const auto* compatibility = cubin_.find_section(".nv.compat")) {
      each_attribute(compatibility->bytes, [&](std::uint8_t number, std::string_view value) {
        accelerated |= number == accelerated_attribute && value.starts_with('\1');
      });
    }
    return fmt::format("sm_{}{}", (file_.e_flags >> (is_new ? 8U : 0U)) & 0xffU,
                       accelerated ? "a" : "");
  }

  std::string_view bytes_;
  Elf64_Ehdr file_;
  std::vector<Elf64_Shdr> headers_;
  std::size_t spent_ = 0;
  Cubin cubin_;
};

} // namespace

bool is_cubin(std::string_view first_bytes) {
  constexpr auto machine = offsetof(Elf64_Ehdr, e_machine);
  return first_bytes.starts_with(ELFMAG) && first_bytes.size() >= machine + 2 &&
         value_at<Elf64_Half>(first_bytes, machine) == EM_CUDA;
}

void check_elf_is_whole(std::string_view first_bytes, std::uint64_t file_size) {
  const auto file = value_at<Elf64_Ehdr>(first_bytes, 0);
  const auto ends_early = [&](std::uint64_t offset, std::uint64_t size) {
    return offset > file_size || size > file_size - offset;
  };
  if (file.e_ident[EI_CLASS] == ELFCLASS64 &&
      (ends_early(file.e_shoff, file.e_shnum * sizeof(Elf64_Shdr)) ||
       ends_early(file.e_phoff, file.e_phnum * sizeof(Elf64_Phdr)))) {
    refuse(fmt::format("it ends after {} bytes, before its tables do", file_size));
  }
}

Cubin parse_cubin(std::string_view bytes) {
  if (!is_cubin(bytes)) {
    refuse("it does not start as a cubin does");
  }
  check_elf_is_whole(bytes, bytes.size());
  if (bytes[EI_CLASS] != ELFCLASS64) {
    throw bad_input("the binary holds 32-bit device code",
                    "Give the output of its own toolkit's `cuobjdump -res-usage`.");
  }
  return CubinParser(bytes).parse();
}

} // namespace callcost
