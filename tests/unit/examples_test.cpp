#include "cli/command_line.hpp"
#include "read/build_text.hpp"

#include <doctest/doctest.h>

#include <algorithm>

using namespace callcost;

namespace {

// As far as the shell would pass them on.
Words arguments_of_example(const std::string& example) {
  auto words = split_words(example);
  const Words operators{"<", ">", "|", "&&"};
  words.erase(std::ranges::find_first_of(words, operators), words.end());
  return words;
}

} // namespace

TEST_CASE("each command has examples, and the parser accepts them") {
  for (const auto& entry : all_commands()) {
    CAPTURE(entry.name);
    CHECK(!entry.examples.empty());
    for (const auto& example : entry.examples) {
      CAPTURE(example);
      const auto words = arguments_of_example(example);
      CHECK(words.at(0) == entry.name);
      CHECK(parse_command_line(words) != nullptr);
    }
  }
}

TEST_CASE("the parser would refuse an example that had gone stale") {
  for (const char* stale : {"run --gone", "run one two", "new", "calibrate --trials many"}) {
    CAPTURE(stale);
    CHECK_THROWS_AS(parse_command_line(arguments_of_example(stale)), Error);
  }
}
