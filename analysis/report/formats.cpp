#include "report/formats.hpp"

#include "model/names.hpp"
#include "report/markdown.hpp"
#include "report/text.hpp"

#include <algorithm>

namespace callcost {
namespace {

struct DocumentFormat {
  std::string name;
  std::string (*render)(const Document&);
};

std::vector<DocumentFormat> format_table() {
  return {{"table", render_text}, {"markdown", render_markdown}};
}

} // namespace

std::vector<std::string> document_formats() {
  std::vector<std::string> names;
  std::ranges::transform(format_table(), std::back_inserter(names), &DocumentFormat::name);
  return names;
}

std::string render_as(const std::string& format, const Document& document) {
  const auto formats = format_table();
  return find_named(formats, format)->render(document);
}

} // namespace callcost
