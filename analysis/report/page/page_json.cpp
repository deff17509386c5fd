#include "model/records_json.hpp"
#include "report/page/cell_value.hpp"
#include "report/page/page.hpp"
#include "report/text.hpp"
#include "system/printable.hpp"

#include <algorithm>

namespace callcost {

NLOHMANN_JSON_SERIALIZE_ENUM(Heading::Rank, {{Heading::Rank::section, "section"},
                                             {Heading::Rank::minor, "minor"},
                                             {Heading::Rank::folded, "folded"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Align, {{Align::left, "left"}, {Align::right, "right"}})

CALLCOST_JSON_FIELDS(Heading, text, rank)
CALLCOST_JSON_FIELDS(Paragraph, text)
CALLCOST_JSON_FIELDS(List, items)
CALLCOST_JSON_FIELDS(Verbatim, lines)
CALLCOST_JSON_FIELDS(Column, title, align)
CALLCOST_JSON_FIELDS(CodeView::Line, source, instructions)
CALLCOST_JSON_FIELDS(CodeView::Pane, name, summary, runs)
CALLCOST_JSON_FIELDS(CodeView, lines, panes, legend)
CALLCOST_JSON_FIELDS(RatioPlot::Row, label, note, value, low, high, differs)
CALLCOST_JSON_FIELDS(RatioPlot, axis, noise_floor, rows)
CALLCOST_JSON_FIELDS(SpreadPlot::Row, label, note, values, median)
CALLCOST_JSON_FIELDS(SpreadPlot, axis, rows)
CALLCOST_JSON_FIELDS(StackPlot::Row, label, note, values)
CALLCOST_JSON_FIELDS(StackPlot, axis, parts, rows)
CALLCOST_JSON_FIELDS(LinePlot::Tick, value, label)
CALLCOST_JSON_FIELDS(LinePlot::Axis, title, is_logarithmic, ticks)
CALLCOST_JSON_FIELDS(LinePlot::Line, label, points)
CALLCOST_JSON_FIELDS(LinePlot, x, y, lines, joins_points)
CALLCOST_JSON_FIELDS(OccupancyPlot::Step, most_registers, percent)
CALLCOST_JSON_FIELDS(OccupancyPlot::Row, label, note, registers, percent, earlier_registers)
CALLCOST_JSON_FIELDS(OccupancyPlot, earlier, later, steps, rows)
CALLCOST_JSON_FIELDS(FlamePlot::Box, label, row, start, size)
CALLCOST_JSON_FIELDS(FlamePlot, axis, boxes)

namespace {

// `kinds` names the alternatives, in their order.
template <typename... Parts>
Json with_kind(const std::variant<Parts...>& value,
               const std::array<const char*, sizeof...(Parts)>& kinds) {
  auto json = std::visit([](const auto& part) { return Json(part); }, value);
  json["kind"] = kinds.at(value.index());
  return json;
}

// A page may be printed on a terminal, and a browser obeys direction characters too.
void make_printable(Json& json) {
  if (json.is_structured()) {
    std::for_each(json.begin(), json.end(), make_printable);
  } else if (json.is_string()) {
    json = printable(json.get_ref<const std::string&>(), "\t\n");
  }
}

} // namespace

void to_json(Json& json, const Chart& chart) {
  json = with_kind(chart.plot, {"ratios", "spread", "stack", "lines", "occupancy_curve", "flame"});
  json = {{"title", chart.title}, {"caption", chart.caption}, {"plot", std::move(json)}};
}

// Each cell is its text and the value by which it sorts.
void to_json(Json& json, const Table& table) {
  auto rows = Json::array();
  for (const auto& row : table.rows) {
    auto& cells = rows.emplace_back(Json::array());
    for (std::size_t column = 0; column < row.size(); ++column) {
      const bool is_figure = table.columns.at(column).align == Align::right;
      cells.push_back(
          Json::array({row[column], is_figure ? value_of_cell(row[column]) : std::nullopt}));
    }
  }
  json = {{"columns", table.columns}, {"rows", std::move(rows)}};
}

std::string pages_json(const std::vector<Page>& pages) {
  auto all = Json::array();
  for (const auto& page : pages) {
    auto body = Json::array();
    for (const auto& block : page.body) {
      body.push_back(
          with_kind(block, {"heading", "paragraph", "list", "verbatim", "table", "chart", "code"}));
    }
    all.push_back({{"title", page.title},
                   {"subtitle", page.subtitle},
                   {"date", page.date},
                   {"answer", page.answer},
                   {"environment", page.environment},
                   {"command", page.command},
                   {"body", std::move(body)}});
  }
  make_printable(all);
  return to_line(all);
}

std::string chart_json(const Chart& chart, const std::string& subtitle) {
  Json json = chart;
  json["subtitle"] = subtitle;
  make_printable(json);
  return to_line(json);
}

} // namespace callcost
