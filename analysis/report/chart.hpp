#pragma once

// What a chart shows, in the units of its axes. The code that draws it computes nothing.

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace callcost {

// Ratios to one baseline as bars, and beside them a close-up of the intervals and the noise floor.
struct RatioPlot {
  struct Row {
    std::string label;
    std::string note;
    double value = 1;
    double low = 1;
    double high = 1;
    bool differs = false; // by its verdict
  };
  std::string axis;
  std::optional<double> noise_floor;
  std::vector<Row> rows;
};

// Several ratios in each row, and their median.
struct SpreadPlot {
  struct Row {
    std::string label;
    std::string note;
    std::vector<double> values;
    double median = 1;
  };
  std::string axis;
  std::vector<Row> rows;
};

// Bars that are made of parts. A negative part lies left of zero.
struct StackPlot {
  struct Row {
    std::string label;
    std::string note;
    std::vector<std::optional<double>> values; // one for each part
  };
  std::string axis;
  std::vector<std::string> parts;
  std::vector<Row> rows;
};

struct LinePlot {
  struct Tick {
    double value = 0;
    std::string label;
  };
  struct Axis {
    std::string title;
    bool is_logarithmic = false;
    std::vector<Tick> ticks; // with none, round numbers are chosen
  };
  struct Line {
    std::string label;
    std::vector<std::array<double, 2>> points;
  };
  Axis x;
  Axis y;
  std::vector<Line> lines;
  bool joins_points = true;
};

// Occupancy against registers, and below it each kernel's count, with an earlier one if it has one.
struct OccupancyPlot {
  struct Step {
    double most_registers = 0;
    double percent = 0;
  };
  struct Row {
    std::string label;
    std::string note;
    double registers = 0;
    double percent = 0;
    std::optional<double> earlier_registers;
  };
  std::string earlier; // what each kind of count is called
  std::string later;
  std::vector<Step> steps;
  std::vector<Row> rows;
};

// Boxes in rows, each within the width of the one above it.
struct FlamePlot {
  struct Box {
    std::string label;
    double row = 0;
    double start = 0;
    double size = 0;
  };
  std::string axis;
  std::vector<Box> boxes;
};

struct Chart {
  std::string name; // by which `report --chart` asks for it
  std::string title;
  std::string caption;
  std::variant<RatioPlot, SpreadPlot, StackPlot, LinePlot, OccupancyPlot, FlamePlot> plot;
};

} // namespace callcost
