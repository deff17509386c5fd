#include "read/line_repair.hpp"

#include <algorithm>
#include <functional>

namespace callcost {
namespace {

// Far more functions than one line of source calls. A damaged table could name any number.
constexpr std::size_t most_callees_of_a_line = 256;

// The function whose text a row's line is in: an inlined one's name, or else its code's start.
using Owner = CodeAddress;
using File = const std::string*;
using Rows = std::vector<const ReadRow*>;

// The lines of one file that are known to be a function's.
struct Text {
  Owner owner;
  File file = nullptr;
  std::int64_t first = 0;
  std::int64_t last = 0;

  [[nodiscard]] std::int64_t distance(std::int64_t line) const {
    // A damaged table's lines can be too far apart to subtract.
    const auto bounded = [](std::int64_t each) { return std::int64_t{static_cast<int>(each)}; };
    return std::max(
        {bounded(first) - bounded(line), bounded(line) - bounded(last), std::int64_t{0}});
  }
};

// ptxas writes a name only with a new call. Where one statement calls several functions, as in
// f(g(x)), the rows of one can follow those of another under that one's name.
bool has_doubtful_name(const ReadRow& each) { return each.call != nullptr && !each.sets_name; }

class Repair {
public:
  Repair(std::deque<ReadRow>& rows, const std::set<CodeAddress>& function_starts)
      : rows_(rows), function_starts_(function_starts) {}

  void mend_files(File only_file) {
    mend_stretches([&](std::size_t index) { return starts_without_file(index); },
                   [&](const ReadRow&) { return only_file; });
    // ptxas writes no file for a row that only holds a call, unless it writes a name too.
    mend_stretches(
        [&](std::size_t index) { return has_doubtful_name(rows_[index]) && is_call(index); },
        [&](const ReadRow& first) { return likeliest_file(first); });
  }

  void mend_names() {
    Rows all;
    std::ranges::transform(rows_, std::back_inserter(all), [](const auto& each) { return &each; });
    learn_texts(all);
    // Calls are known by the names that their rows had, so no name changes before all are found.
    std::vector<std::optional<std::uint64_t>> names;
    std::ranges::transform(rows_, std::back_inserter(names), [&](const ReadRow& each) {
      return has_doubtful_name(each) && each.row->file != nullptr ? true_name(each)
                                                                  : each.name_offset;
    });
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      rows_[index].name_offset = names[index];
    }
  }

private:
  using Place = std::pair<Owner, std::int64_t>; // a function and one of its lines

  [[nodiscard]] auto start_of(const ReadRow& each) const {
    return std::prev(function_starts_.upper_bound({each.section, each.row->address}));
  }

  [[nodiscard]] Owner owner_of(const ReadRow& each) const {
    return each.name_offset ? Owner({}, *each.name_offset) : *start_of(each);
  }

  [[nodiscard]] Place call_of(const ReadRow& each) const {
    return {owner_of(*each.call), each.call->row->line};
  }

  // Whether the row only says where the next one was inlined.
  [[nodiscard]] bool is_call(std::size_t index) const {
    return index + 1 < rows_.size() && rows_[index + 1].row->address == rows_[index].row->address;
  }

  // ptxas writes a function's file only with a plain row at its first instruction. It has none
  // where the function starts with inlined code, or at the line number at which the one before it
  // ended.
  [[nodiscard]] bool starts_without_file(std::size_t index) const {
    const auto start = start_of(rows_[index]);
    if (index == 0 || start == start_of(rows_[index - 1])) {
      return false;
    }
    return is_call(index) || rows_[index].row->address != start->second ||
           std::next(start_of(rows_[index - 1])) != start;
  }

  // ptxas goes on as if it had written a file that it left out. So up to the next that it writes,
  // the rows are all of one unknown file. Any sound row of a function among them tells which.
  void mend_stretches(const std::function<bool(std::size_t)>& may_lack_file,
                      const std::function<File(const ReadRow&)>& without_witness) {
    std::vector<Rows> stretches;
    Rows sound;
    bool is_doubtful = false;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
      const auto& each = rows_[index];
      const bool has_own_file =
          index == 0 || each.sets_file || each.row->file != rows_[index - 1].row->file;
      const bool hides_file = may_lack_file(index);
      is_doubtful = !has_own_file && (is_doubtful || hides_file);
      (!is_doubtful ? sound
       : hides_file ? stretches.emplace_back()
                    : stretches.back())
          .push_back(&each);
    }
    learn_texts(sound);
    for (const auto& stretch : stretches) {
      const auto* file = witnessed_file(stretch).value_or(without_witness(*stretch[0]));
      std::ranges::for_each(stretch, [&](const ReadRow* each) { each->row->file = file; });
    }
  }

  void learn_texts(const Rows& rows) {
    first_files_.clear();
    texts_.clear();
    callees_.clear();
    writers_.clear();
    for (const auto* each : rows) {
      const auto& [file, line] = std::tie(each->row->file, each->row->line);
      if (has_doubtful_name(*each) || file == nullptr) {
        continue;
      }
      const auto owner = owner_of(*each);
      first_files_.emplace(owner, file);
      auto& text = texts_.try_emplace({owner, file}, Text{owner, file, line, line}).first->second;
      text = {owner, file, std::min(text.first, line), std::max(text.last, line)};
      if (each->call != nullptr) {
        writers_[{file, line}].insert(owner.second);
        if (auto& callees = callees_[call_of(*each)];
            callees.size() < most_callees_of_a_line && std::ranges::count(callees, &text) == 0) {
          callees.push_back(&text);
        }
      }
    }
  }

  // A function has lines in two files if its body has an #include.
  [[nodiscard]] std::optional<File> witnessed_file(const Rows& rows) const {
    for (const auto* each : rows) {
      const auto owner = owner_of(*each);
      if (!has_doubtful_name(*each) && first_files_.contains(owner)) {
        return texts_.contains({owner, each->row->file}) ? each->row->file : first_files_.at(owner);
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::span<const Text* const> callees_beside(const ReadRow& each) const {
    const auto found = callees_.find(call_of(each));
    return found != callees_.end() ? found->second : std::span<const Text* const>();
  }

  // The row keeps its file, unless only a function of another one is known to have its line.
  [[nodiscard]] File likeliest_file(const ReadRow& each) const {
    File file = each.row->file;
    for (const auto* text : callees_beside(each)) {
      if (text->distance(each.row->line) == 0) {
        if (text->file == each.row->file) {
          return text->file;
        }
        file = text->file;
      }
    }
    return file;
  }

  // Of the functions that are inlined at the row's call, the one whose text is nearest to its line.
  [[nodiscard]] std::optional<std::uint64_t> true_name(const ReadRow& each) const {
    const auto& [file, line] = std::tie(each.row->file, each.row->line);
    const auto found = texts_.find({owner_of(each), file});
    const auto* stated = found != texts_.end() ? &found->second : nullptr;
    const auto* nearest = stated;
    for (const auto* text : callees_beside(each)) {
      // Instances of one template share their lines, which so cannot tell them apart.
      const bool is_apart =
          stated == nullptr || text->last < stated->first || text->first > stated->last;
      if (text->file == file && is_apart &&
          (nearest == nullptr || text->distance(line) < nearest->distance(line))) {
        nearest = text;
      }
    }
    if (nearest != nullptr) {
      return nearest->owner.second;
    }
    const auto writers = writers_.find({file, line});
    return writers != writers_.end() && writers->second.size() == 1
               ? std::optional(*writers->second.begin())
               : std::nullopt;
  }

  std::deque<ReadRow>& rows_;
  const std::set<CodeAddress>& function_starts_;
  std::map<Owner, File> first_files_;
  std::map<std::pair<Owner, File>, Text> texts_;
  std::map<Place, std::vector<const Text*>> callees_;
  // The names of the inlined functions that have a sound row at each line.
  std::map<std::pair<File, std::int64_t>, std::set<std::uint64_t>> writers_;
};

} // namespace

void repair_rows(std::deque<ReadRow>& rows, const std::set<CodeAddress>& function_starts,
                 std::span<const std::string* const> files) {
  Repair repair(rows, function_starts);
  repair.mend_files(files.size() == 1 ? files[0] : nullptr);
  repair.mend_names();
}

} // namespace callcost
