#pragma once

#include "report/document.hpp"

#include <utility>

namespace callcost {

using Facts = std::vector<std::pair<std::string, std::string>>;

// One result's part of an HTML page.
struct Page {
  std::string title;
  std::string subtitle;
  std::vector<std::string> answer; // a few sentences
  Document body;
  Facts environment;
  std::string date;                   // empty for what holds on any day
  std::optional<std::string> command; // that repeats it
};

// What report/draw/ turns into a page, or into one chart's SVG file.
std::string pages_json(const std::vector<Page>& pages);
std::string chart_json(const Chart& chart, const std::string& subtitle);

} // namespace callcost
