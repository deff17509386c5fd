#include "audit/builds/rewriter.hpp"

#include "project/rewriter.hpp"
#include "read/scan.hpp"

namespace callcost {

Lifted lift_function(const BuildStep& unit, const std::string& arch, const std::string& function,
                     const std::string& header_name) {
  Lifted lifted;
  for (std::string_view fields :
       ask_rewriter(unit, arch, {"--function=" + function, "--header=" + header_name})) {
    const auto tag = scan::take_until(fields, '\t');
    if (tag == "refusal") {
      lifted.refusal = fields;
    } else if (tag == "word") {
      lifted.header_words.emplace(fields);
    } else {
      const auto number = std::stoul(std::string(scan::take_until(fields, '\t')));
      (tag == "header" ? lifted.header : lifted.source).push_back({number, std::string(fields)});
    }
  }
  return lifted;
}

} // namespace callcost
