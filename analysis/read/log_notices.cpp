#include "read/log_notices.hpp"

#include "read/log_terms.hpp"
#include "read/scan.hpp"
#include "read/symbol.hpp"

#include <map>
#include <set>

namespace callcost {
namespace {

using namespace scan;

// The "C7510" of "(C7510) ".
std::string_view code_at_end_of(std::string_view text) {
  text = trimmed(text);
  const auto open = text.rfind("(C");
  if (open == nowhere || !text.ends_with(')')) {
    return {};
  }
  const auto code = text.substr(open + 1, text.size() - open - 2);
  return code.size() > 1 && std::ranges::all_of(code.substr(1), is_digit) ? code : "";
}

// A demangled name may hold quotation marks, so the words after it have to tell where it ends.
std::string_view take_subject(std::string_view& text) {
  constexpr std::string_view quoted = "function '";
  constexpr std::string_view bare = " for entry ";
  if (const auto at = text.find(bare); at != nowhere) {
    text.remove_prefix(at + bare.size());
    return contains(text, " is out") ? text.substr(0, text.find(" is out")) : "";
  }
  const auto at = text.find(quoted);
  text.remove_prefix(at == nowhere ? text.size() : at + quoted.size());
  auto end = text.rfind('\'');
  for (const auto* after : {"' with max regcount", "' uses too much"}) {
    end = std::min(end, text.find(after));
  }
  const auto name = text.substr(0, end == nowhere ? 0 : end);
  text.remove_prefix(name.size());
  return name;
}

// Names are demangled, and lose what changes from build to build.
std::string with_stable_names(std::string_view text) {
  const auto in_symbol = [](char letter) { return is_word(letter) || letter == '$'; };
  std::string result;
  while (!text.empty()) {
    result += stable_name(take_while(text, in_symbol));
    result += take_while(text, std::not_fn(in_symbol));
  }
  return result;
}

// A warning about spills does not say whether its function is a kernel.
bool may_be_kernel(const PlacedNotice& said) {
  const auto name = said.notice.function.value_or("");
  const bool is_copy = contains(said.symbol, "$");
  return !is_copy && kind_of_callee(said.symbol) == CallKind::user && !name.ends_with(" const") &&
         !contains(name.substr(0, name.find_first_of("<(")), "operator");
}

void add_once(std::vector<Notice>& notices, const Notice& notice) {
  // The search is bounded, so that a log with one notice on every line is read in linear time.
  constexpr std::ptrdiff_t looked_at = 64;
  const auto recent = notices.end() - std::min(std::ssize(notices), looked_at);
  if (std::find(recent, notices.end(), notice) == notices.end()) {
    notices.push_back(notice);
  }
}

class NoticeTargets {
public:
  NoticeTargets(const std::vector<PlacedFunction>& functions, std::vector<PlacedKernel>& kernels)
      : kernels_(kernels) {
    std::multimap<std::int64_t, std::size_t> by_place;
    for (std::size_t index = 0; index < kernels.size(); ++index) {
      const auto& placed = kernels[index];
      by_place.emplace(placed.place, index);
      by_symbol_[placed.kernel.symbol].push_back(index);
      if (placed.unit && !placed.interleaved) {
        in_unit_[{*placed.unit, placed.kernel.symbol}].push_back(index);
        in_unit_[{*placed.unit, ""}].push_back(index);
      }
    }
    for (const auto& function : functions) {
      callees_.insert(function.report.symbol);
      const auto owner = by_place.find(function.owner_place.value_or(-1));
      if (owner != by_place.end() && function.unit) {
        in_unit_[{*function.unit, function.report.symbol}].push_back(owner->second);
      }
    }
  }

  // The kernels that a notice belongs to; none if the log does not report them.
  [[nodiscard]] std::vector<std::size_t> of(const PlacedNotice& said) const {
    if (const auto found = in_unit_.find({said.unit.value_or(-1), said.symbol});
        found != in_unit_.end()) {
      return found->second;
    }
    const auto found = by_symbol_.find(said.symbol);
    auto namesakes = found == by_symbol_.end() ? std::vector<std::size_t>() : found->second;
    std::erase_if(namesakes, [&](std::size_t index) {
      const auto& arch = kernels_[index].kernel.arch;
      return said.arch && arch && arch != said.arch;
    });
    return namesakes;
  }

  // Returns the new kernel's index, or nothing where the notice is not about a kernel.
  std::optional<std::size_t> add_kernel_named_by(const PlacedNotice& said) {
    if (said.symbol.empty() || callees_.contains(said.symbol) || !may_be_kernel(said)) {
      return std::nullopt;
    }
    by_symbol_[said.symbol].push_back(kernels_.size());
    kernels_.push_back({said.place, {.symbol = said.symbol, .arch = said.arch}});
    return kernels_.size() - 1;
  }

private:
  std::vector<PlacedKernel>& kernels_;
  std::map<std::string, std::vector<std::size_t>> by_symbol_;
  std::map<std::pair<Unit, std::string>, std::vector<std::size_t>> in_unit_; // "" for all of it
  std::set<std::string> callees_;
};

} // namespace

std::optional<Record> parse_notice(std::string_view before, std::string_view text) {
  Record record{.kind = RecordKind::notice, .code = code_at_end_of(before)};
  if (const auto target = text.rfind(" (target: "); target != nowhere) {
    read_target(text.substr(target), record);
    text = text.substr(0, target);
  }
  record.cut = false; // the rest of a notice holds no figure that another kernel could be given
  record.text = text;
  record.name = take_subject(text);
  if (record.text.substr(1).starts_with("ntry function") &&
      !(text.starts_with("' with max regcount") || text.starts_with("' uses too much"))) {
    return std::nullopt;
  }
  if (take(text, "', ")) {
    const auto stores = take_number(text);
    const auto loads = take(text, " bytes spill stores, ") ? take_number(text) : std::nullopt;
    if (stores && take(text, " bytes spill loads")) {
      record.resources.spill_store_bytes = stores;
      record.resources.spill_load_bytes = loads;
    }
  }
  return record;
}

PlacedNotice placed_notice(const Record& record, std::int64_t place) {
  const auto known = [](std::string_view text) {
    return text.empty() ? std::nullopt : std::optional<std::string>(text);
  };
  return {.place = place,
          .notice = {known(record.code), with_stable_names(record.text),
                     known(stable_name(record.name))},
          .symbol = std::string(record.name),
          .arch = known(record.arch),
          .resources = record.resources};
}

std::vector<Notice> attach_notices(const std::vector<PlacedNotice>& notices,
                                   const std::vector<PlacedFunction>& functions,
                                   std::vector<PlacedKernel>& kernels) {
  for (auto& placed : kernels) {
    placed.kernel.notices.emplace();
  }
  if (notices.empty()) {
    return {};
  }
  const auto reported = kernels.size();
  NoticeTargets targets(functions, kernels);
  std::vector<Notice> unattached;
  for (const auto& said : notices) {
    auto owners = targets.of(said);
    if (const auto added = owners.empty() ? targets.add_kernel_named_by(said) : std::nullopt) {
      kernels[*added].kernel.notices.emplace();
      owners = {*added};
    }
    if (owners.empty()) {
      add_once(unattached, said.notice);
    }
    for (const auto index : owners) {
      auto& kernel = kernels[index].kernel;
      add_once(*kernel.notices, said.notice);
      // With several architectures, and none named, the largest spills stand for all.
      if (index >= reported &&
          said.resources.spill_store_bytes > kernel.resources.spill_store_bytes) {
        kernel.resources = said.resources;
      }
    }
  }
  return unattached;
}

} // namespace callcost
