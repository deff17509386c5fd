#include "metrics/sorting.hpp"

#include "metrics/figures.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace callcost {
namespace {

// Larger is worse. An unknown figure sorts last.
using Badness = std::array<double, 4>;

double amount(const Entry& entry, const Metric& metric) {
  return static_cast<double>(metric.of(entry.kernel).least.value_or(-1));
}

double vacancy(const Entry& entry) {
  return entry.occupancy ? 1 - entry.occupancy->fraction() : -1;
}

Badness badness(const Entry& entry, const std::string& order) {
  const auto of = [&](std::string_view name) { return amount(entry, *metrics_named(name).at(0)); };
  if (order == "worst") {
    // Here an unknown spill figure counts as none, so that it does not outweigh occupancy.
    return {std::max(0.0, of("spills")), vacancy(entry), of("stack"), of("registers")};
  }
  return {order == "occupancy" ? vacancy(entry) : of(order)};
}

} // namespace

std::vector<std::string> sort_orders() {
  auto orders = metric_names();
  orders.insert(orders.begin(), "worst");
  orders.insert(orders.end(), {"occupancy", "name", "input"});
  return orders;
}

void sort_entries(std::vector<Entry>& entries, const std::string& order) {
  if (order == "input") {
    return;
  }
  // Entries are large, so pointers to them are sorted.
  std::vector<std::pair<Badness, Entry*>> places;
  places.reserve(entries.size());
  for (auto& entry : entries) {
    places.emplace_back(order == "name" ? Badness() : badness(entry, order), &entry);
  }
  // The worst first, then by title, then in the input's order.
  std::ranges::sort(places, [](const auto& left, const auto& right) {
    return std::tie(right.first, left.second->title(), left.second) <
           std::tie(left.first, right.second->title(), right.second);
  });
  std::vector<Entry> sorted;
  sorted.reserve(entries.size());
  for (const auto& place : places) {
    sorted.push_back(std::move(*place.second));
  }
  entries = std::move(sorted);
}

} // namespace callcost
