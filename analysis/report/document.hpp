#pragma once

#include "model/excerpt.hpp"
#include "report/chart.hpp"

#include <string>
#include <variant>
#include <vector>

namespace callcost {

// What a command has to say, before any output format. All its strings are plain text.

struct Heading {
  // On a page, the block after a `folded` heading opens on request.
  enum class Rank { section, minor, folded };
  std::string text;
  Rank rank = Rank::section;
};

struct Paragraph {
  std::string text;
};

struct List {
  std::vector<std::string> items;
};

// Lines whose spacing matters, such as a command or machine code.
struct Verbatim {
  std::vector<std::string> lines;
};

enum class Align { left, right };

struct Column {
  std::string title;
  Align align = Align::right;
};

using Cells = std::vector<std::string>;

struct Table {
  std::vector<Column> columns;
  std::vector<Cells> rows;
};

// Does nothing where the table has no such column.
void drop_column(Table& table, const std::string& title);

// Drops the columns that hold only "?", except the first, which names the rows.
void drop_unknown_columns(Table& table);

Table without_empty_columns(Table table);

// Source lines beside the machine code of several variants.
struct CodeView {
  struct Line {
    QuotedLine source;
    std::vector<std::int64_t> instructions; // that it became, in each pane
  };
  struct Pane {
    std::string name;
    std::string summary;
    std::vector<CodeRun> runs; // their `source` is an index among `lines`
  };
  std::vector<Line> lines;
  std::vector<Pane> panes;
  std::string legend;
};

using Block = std::variant<Heading, Paragraph, List, Verbatim, Table, Chart, CodeView>;
using Document = std::vector<Block>;

// Only a page shows charts and code views. The other formats skip them.
template <typename Part>
concept Picture = std::is_same_v<Part, Chart> || std::is_same_v<Part, CodeView>;

inline bool is_picture(const Block& block) {
  return std::visit([]<typename Part>(const Part&) { return Picture<Part>; }, block);
}

} // namespace callcost
