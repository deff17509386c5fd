#include "read/line_table.hpp"

#include "read/elf_bytes.hpp"
#include "read/line_repair.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

namespace callcost {
namespace {

class ByteReader {
public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    const auto part = elf::slice(rest_, 0, size);
    rest_.remove_prefix(size);
    return part;
  }
  template <typename Value> Value fixed() { return elf::value_at<Value>(take(sizeof(Value)), 0); }
  std::string_view text() {
    const auto whole = take(std::min(rest_.find('\0'), rest_.size()) + 1);
    return whole.substr(0, whole.size() - 1);
  }
  // A LEB128 number. Sums of these wrap, so a signed one is given in two's complement.
  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        return is_signed && byte >= 0x40 && shift < 57 ? value | ~std::uint64_t{0} << (shift + 7)
                                                       : value;
      }
    }
    elf::refuse("a number in its line table has no end");
  }

private:
  std::string_view rest_;
};

enum class Opcode : std::uint8_t {
  extended,
  copy,
  advance_pc,
  advance_line,
  set_file,
  const_add_pc = 8,
  fixed_advance_pc,
};

enum class ExtendedOpcode : std::uint8_t {
  end_sequence = 1,
  set_address,
  inlined_call = 0x90,
  set_function_name,
};

// One unit's inlined rows, by the offset of their function's name among that unit's names.
using UnitNames = std::map<std::uint64_t, std::vector<LineRow*>>;

// nvlink joins the units' names in order, but leaves each unit's own start among them at 0. So a
// start is found from where the unit's offsets fit. It is taken only if the earliest that fits,
// after the units before, is also the latest that fits before the units after.
void give_names(std::string_view names, std::vector<UnitNames> units) {
  const bool first_has_names = !units.empty() && !units[0].empty();
  std::erase_if(units, [](const UnitNames& unit) { return unit.empty(); });
  const auto starts_name = [&](std::uint64_t at) {
    return at < names.size() && (at == 0 || names[at - 1] == '\0');
  };
  const auto fits = [&](const UnitNames& unit, std::uint64_t start) {
    return std::ranges::all_of(unit,
                               [&](const auto& named) {
                                 return named.first < names.size() &&
                                        starts_name(start + named.first);
                               }) &&
           starts_name(start);
  };
  std::vector<std::uint64_t> earliest;
  std::uint64_t start = 0;
  for (const auto& unit : units) {
    while (start < names.size() && !fits(unit, start)) {
      ++start;
    }
    if (start >= names.size()) {
      return;
    }
    earliest.push_back(start);
    start += unit.rbegin()->first + 1;
  }
  std::uint64_t end = names.size();
  for (std::size_t index = units.size(); index-- > 0;) {
    // The earliest start fits, so this search ends.
    for (start = end - units[index].rbegin()->first - 1; !fits(units[index], start);) {
      --start;
    }
    start = index == 0 && first_has_names && earliest[0] == 0 ? 0 : start;
    end = start;
    for (const auto& [offset, rows] : start == earliest[index] ? units[index] : UnitNames()) {
      const auto name = ByteReader(names.substr(start + offset)).text();
      std::ranges::for_each(rows, [&](LineRow* row) { row->function = name; });
    }
  }
}

} // namespace

// Runs one unit's line number program.
class LineProgram {
public:
  LineProgram(const Cubin& cubin, const Section& lines,
              const std::set<CodeAddress>& function_starts, LineTable& table, UnitNames& names)
      : cubin_(cubin), lines_(lines), function_starts_(function_starts), table_(table),
        names_(names) {}

  void run(ByteReader unit) {
    // Later versions have another header, and no toolkit writes them for a GPU.
    if (unit.fixed<std::uint16_t>() > 3) {
      return;
    }
    read_header(ByteReader(unit.take(unit.fixed<std::uint32_t>())));
    while (!unit.rest().empty()) {
      step(unit);
    }
    repair_rows(read_, function_starts_, files_);
    for (const auto& each : read_) {
      if (each.name_offset) {
        names_[*each.name_offset].push_back(each.row);
      }
    }
  }

private:
  void read_header(ByteReader header) {
    address_step_ = header.fixed<std::uint8_t>();
    header.take(1);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): DWARF gives line_base as a signed byte
    line_base_ = std::bit_cast<std::int8_t>(header.fixed<std::uint8_t>());
    line_range_ = header.fixed<std::uint8_t>();
    operand_counts_ = header.take(header.fixed<std::uint8_t>() - std::uint64_t{1});
    if (line_range_ == 0) {
      elf::refuse("its line table has no range");
    }
    std::vector<std::string_view> folders;
    for (auto folder = header.text(); !folder.empty(); folder = header.text()) {
      folders.push_back(folder);
    }
    for (auto name = header.text(); !name.empty(); name = header.text()) {
      const auto folder = header.number() - 1;
      header.number(); // its date
      header.number(); // its size
      const bool is_whole = name.starts_with('/') || folder >= folders.size();
      files_.push_back(&table_.files_.emplace_back(
          (is_whole ? "" : std::string(folders[folder]) + "/") + std::string(name)));
    }
  }

  void step(ByteReader& program) {
    const auto code = program.fixed<std::uint8_t>();
    const auto first_special = operand_counts_.size() + 1;
    if (code >= first_special) {
      state_.address += (code - first_special) / line_range_ * address_step_;
      state_.line += static_cast<std::uint64_t>(line_base_) + (code - first_special) % line_range_;
      return add_row();
    }
    switch (static_cast<Opcode>(code)) {
    case Opcode::extended:
      return step_extended(ByteReader(program.take(program.number())));
    case Opcode::copy:
      return add_row();
    case Opcode::advance_pc:
      state_.address += program.number() * address_step_;
      return;
    case Opcode::advance_line:
      state_.line += program.number(true);
      return;
    case Opcode::set_file:
      state_.file = program.number();
      state_.sets_file = true;
      return;
    case Opcode::const_add_pc:
      state_.address += (255 - first_special) / line_range_ * address_step_;
      return;
    case Opcode::fixed_advance_pc:
      state_.address += program.fixed<std::uint16_t>();
      return;
    }
    for (int operand = 0; operand < operand_counts_[code - 1]; ++operand) {
      program.number();
    }
  }

  void step_extended(ByteReader operation) {
    switch (static_cast<ExtendedOpcode>(operation.fixed<std::uint8_t>())) {
    case ExtendedOpcode::end_sequence:
      table_.by_section_[state_.section].emplace(state_.address, nullptr);
      state_ = {};
      return;
    case ExtendedOpcode::set_address:
      return set_address(operation);
    case ExtendedOpcode::inlined_call:
      state_.call_row = operation.number();
      [[fallthrough]];
    case ExtendedOpcode::set_function_name:
      state_.name_offset = operation.number();
      state_.sets_name = true;
      return;
    }
  }

  // Every section's addresses start at 0, so only the relocation tells whose code follows. The link
  // leaves none for a function that it dropped.
  void set_address(ByteReader operand) {
    const auto offset = static_cast<std::uint64_t>(operand.rest().data() - lines_.bytes.data());
    const auto found =
        std::ranges::lower_bound(lines_.relocations, offset, {}, &Relocation::offset);
    state_.section = {};
    if (found != lines_.relocations.end() && found->offset == offset) {
      const auto& symbol = cubin_.symbols[found->symbol];
      state_.section = cubin_.sections[symbol.section].name;
      state_.address =
          symbol.offset + (found->addend != 0 ? static_cast<std::uint64_t>(found->addend)
                                              : operand.fixed<std::uint64_t>());
    }
  }

  void add_row() {
    LineRow row{state_.address, state_.file - 1 < files_.size() ? files_[state_.file - 1] : nullptr,
                static_cast<std::int64_t>(state_.line)};
    // A row can name only an earlier one, so every chain of calls ends.
    const auto* call =
        state_.call_row - 1 < state_.rows.size() ? state_.rows[state_.call_row - 1] : nullptr;
    row.inlined_at = call != nullptr ? call->row : nullptr;
    const auto name_offset = call != nullptr ? std::optional(state_.name_offset) : std::nullopt;
    // At a function's start, ptxas may write a row twice, and numbers it once.
    const bool is_repeat = !state_.rows.empty() && row == *state_.rows.back()->row &&
                           name_offset == state_.rows.back()->name_offset;
    read_.push_back({&table_.rows_.emplace_back(row), state_.section, call, name_offset,
                     std::exchange(state_.sets_file, false),
                     std::exchange(state_.sets_name, false)});
    if (!is_repeat) {
      state_.rows.push_back(&read_.back());
    }
    // Of the rows at one address, the last is the innermost.
    table_.by_section_[state_.section][state_.address] = state_.rows.back()->row;
  }

  // Files and rows are numbered from 1.
  struct Sequence {
    std::string_view section;
    std::uint64_t address = 0;
    std::uint64_t file = 1;
    std::uint64_t line = 1;
    std::uint64_t call_row = 0;
    std::uint64_t name_offset = 0;
    bool sets_file = true; // since the last row
    bool sets_name = false;
    std::vector<const ReadRow*> rows;
  };

  const Cubin& cubin_;
  const Section& lines_;
  const std::set<CodeAddress>& function_starts_;
  LineTable& table_;
  UnitNames& names_;
  std::uint64_t address_step_ = 1;
  std::int64_t line_base_ = 0;
  std::uint64_t line_range_ = 1;
  std::string_view operand_counts_;
  std::vector<const std::string*> files_;
  Sequence state_;
  std::deque<ReadRow> read_;
};

LineTable::LineTable(const Cubin& cubin) {
  const auto* lines = cubin.find_section(".debug_line");
  std::set<CodeAddress> function_starts{CodeAddress()}; // so that every address has one before it
  for (const auto& symbol : cubin.symbols) {
    if (symbol.is_function && lines != nullptr) {
      function_starts.emplace(cubin.sections[symbol.section].name, symbol.offset);
    }
  }
  std::vector<UnitNames> wanted;
  for (ByteReader units(lines != nullptr ? lines->bytes : ""); !units.rest().empty();) {
    LineProgram(cubin, *lines, function_starts, *this, wanted.emplace_back())
        .run(ByteReader(units.take(units.fixed<std::uint32_t>())));
  }
  // A helper has no rows, and must not get the last one of the function before it.
  for (const auto& [section, address] : function_starts) {
    by_section_[section].emplace(address, nullptr);
  }
  const auto* names = cubin.find_section(".debug_str");
  give_names(names != nullptr ? names->bytes : "", std::move(wanted));
}

const LineRow* LineTable::row_at(std::string_view section, std::uint64_t address) const {
  const auto rows = by_section_.find(section);
  if (rows == by_section_.end()) {
    return nullptr;
  }
  const auto next = rows->second.upper_bound(address);
  return next == rows->second.begin() ? nullptr : std::prev(next)->second;
}

} // namespace callcost
