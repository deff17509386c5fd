#include "report/text.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <sstream>

using namespace callcost;

TEST_CASE("a table aligns text left and figures right") {
  const Table table{{{"name", Align::left}, {"µs"}}, {{"a", "1"}, {"longer", "100"}}};
  CHECK(render_text({table}) == "name     µs\na         1\nlonger  100\n");
}

TEST_CASE("long text wraps within the width and loses nothing") {
  const std::string name(450, 'x');
  const auto text =
      render_text({Table{{{"name", Align::left}, {"n"}}, {{name, "7"}}}, List{{name}}});
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    CHECK(line.size() <= text_columns);
  }
  CHECK(std::ranges::count(text, 'x') == 900);
}

TEST_CASE("a long name wraps between its parts") {
  const std::string outer(60, 'a');
  const std::string inner(60, 'b');
  const auto text = render_text({Table{{{"name", Align::left}}, {{outer + "::" + inner}}}});
  CHECK(text == "name\n" + outer + "::\n" + inner + "\n");
  for (const std::string joint : {":", "/"}) {
    CHECK(render_text({Paragraph{outer + joint + inner}}) == outer + joint + "\n" + inner + "\n");
  }
  const std::string rest = std::string(text_columns - 4, 'c') + "::d";
  CHECK(render_text({Paragraph{"a::" + rest}}) == "a::\n" + rest + "\n");
}

TEST_CASE("a name cannot drive the terminal") {
  CHECK(render_text({Paragraph{"a\033[2Jb\r"}}) == "a [2Jb \n");
}
