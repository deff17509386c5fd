#include "cuda/counters.hpp"
#include "model/job.hpp"
#include "report/counter_table.hpp"

#include <doctest/doctest.h>

#include <stdexcept>

using namespace callcost;

TEST_CASE("each pass restores and launches, and a missing metric costs only its own counter") {
  std::string steps;
  const auto counters =
      CounterReader(FAKE_COUNTERS).measure([&] { steps += 'r'; }, [&] { steps += 'l'; });
  CHECK(steps == "rlrl");
  CHECK(counters.values[0] == 50);
  CHECK_FALSE(counters.values[1]);
  CHECK(counters.values[3] == 0.5);
  CHECK(counters.reason.value_or("").find(counter_table[1].metric) != std::string::npos);
}

TEST_CASE("what a launch throws ends the collection, and reaches the caller") {
  const CounterReader reader(FAKE_COUNTERS);
  int restores = 0;
  const auto restore = [&] { ++restores; };
  const auto launch = [] { throw std::out_of_range("planted"); };
  CHECK_THROWS_AS((void)reader.measure(restore, launch), std::out_of_range);
  CHECK_THROWS_AS((void)reader.executed_instructions(restore, launch), std::out_of_range);
  CHECK(restores == 2);
}

TEST_CASE("a library that does not load gives a reason, and launches nothing") {
  const CounterReader reader("/nowhere/counters.so");
  const auto step = [] { FAIL("it was called"); };
  const auto counters = reader.measure(step, step);
  CHECK(counters.values == Counters().values);
  CHECK(counters.reason.value_or("").starts_with("/nowhere/counters.so"));
  CHECK(reader.executed_instructions(step, step).reason == counters.reason);
}

TEST_CASE("the counts of instructions reach the program in an event") {
  const auto counts = CounterReader(FAKE_COUNTERS).executed_instructions([] {}, [] {});
  const auto event = parse_event(to_line(Event{.kind = EventKind::counted, .executed = counts}));
  CHECK_FALSE(event.counters);
  CHECK_FALSE(event.executed->reason);
  const auto& [function, offset, warps, threads] = event.executed->instructions.at(0);
  CHECK(std::tie(function, offset, warps, threads) == std::tuple("kernel", 0x20U, 4U, 100U));
}

TEST_CASE("the table leaves out a counter that no row has, and says why once") {
  const Counters baseline{{1000, 0, {}, 0.5, 0.25}, "None here."};
  const Counters slower{{999'600, 12'345, {}, 0.251, 1.5}, "None here."};
  Document document;
  add_counter_table(document, "build", {{"a", baseline}, {"b", slower, baseline}});
  REQUIRE(document.size() == 2);
  const auto& rows = std::get<Table>(document[0]).rows;
  CHECK(rows[0] == Cells{"a", "1.00 k", "0 B", "50%", "0.25"});
  CHECK(rows[1] == Cells{"b", "1.00 M (999.60x)", "12.3 kB", "25%", "1.50"});
  CHECK(std::get<Paragraph>(document[1]).text == "Some counters could not be read: None here.");
}
