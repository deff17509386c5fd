#include "report/notice_list.hpp"

#include "metrics/figures.hpp"
#include "metrics/notices.hpp"
#include "model/names.hpp"
#include "report/kernel_cells.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace callcost {

std::string notice_text(const Notice& notice) {
  auto text = notice.text;
  if (const auto at = text.find(notice.function.value_or("\n")); at != std::string::npos) {
    text.replace(at, notice.function->size(), short_name(*notice.function));
  }
  return fmt::format("{}{:.600}", notice.code ? "(" + *notice.code + ") " : "", text);
}

void NoticeList::add(const std::string& where, const Notice& notice) {
  const auto& kind = kind_of(notice);
  add({fmt::format("{} {}", kind.meaning, kind.remedy), kind.is_loss}, where,
      notice_text(notice) + (notice.function ? "" : " [said of the whole unit]"));
}

void NoticeList::add(const std::string& where, const Kernel& kernel) {
  for (const auto& notice : kernel.notices.value_or(std::vector<Notice>())) {
    add(where, notice);
  }
  add_stack(where, kernel);
}

void NoticeList::add_stack(const std::string& where, const Kernel& kernel) {
  const auto& stack = kernel.unbounded_stack;
  // With no function to name, the compiler's own warning says as much.
  if (stack && (stack->function || !kernel.notices)) {
    add({"The stack has no known bound, so only its least size is shown. A thread that outgrows "
         "the "
         "run-time limit, cudaLimitStackSize, faults."},
        where, fmt::format("at least {} bytes: {}", stack->at_least_bytes, describe(*stack)));
  }
}

void NoticeList::add(Topic topic, const std::string& where, const std::string& text) {
  auto known = std::ranges::find(topics_, topic.explanation, &Topic::explanation);
  if (known == topics_.end()) {
    known = topics_.insert(topic.is_loss ? topics_.begin() : topics_.end(), std::move(topic));
  }
  // Equal texts mostly follow each other, and a large build has thousands of others.
  constexpr std::ptrdiff_t looked_at = 16;
  auto& remarks = known->remarks;
  auto same = std::ranges::find(remarks.end() - std::min(std::ssize(remarks), looked_at),
                                remarks.end(), text, &Remark::text);
  if (same == remarks.end()) {
    same = remarks.insert(remarks.end(), {text});
  }
  if (!where.empty() && (same->places.empty() || same->places.back() != where)) {
    same->places.push_back(where);
  }
}

void NoticeList::add_to(Document& document, const std::string& heading, std::size_t most) const {
  constexpr std::size_t most_places = 8;
  if (!topics_.empty() && !heading.empty()) {
    document.emplace_back(Heading{heading});
  }
  for (const auto& topic : topics_) {
    List list;
    for (const auto& [text, all_places] : topic.remarks) {
      if (most != 0 && list.items.size() == most) {
        list.items.push_back(fmt::format("and {} more", topic.remarks.size() - most));
        break;
      }
      auto places = all_places;
      if (most != 0 && places.size() > most_places) {
        places.resize(most_places);
        places.push_back(fmt::format("{} more", all_places.size() - most_places));
      }
      list.items.push_back(places.empty() ? text : listed(places) + ": " + text);
    }
    document.insert(document.end(), {Paragraph{topic.explanation}, std::move(list)});
  }
}

} // namespace callcost
