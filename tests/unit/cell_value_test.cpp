#include "report/page/cell_value.hpp"
#include "report/quantities.hpp"

#include <doctest/doctest.h>

using namespace callcost;

TEST_CASE("a cell sorts by its final figure") {
  CHECK(value_of_cell("62") == 62);
  CHECK(value_of_cell("(24) 62") == 62);
  CHECK(value_of_cell("24+") == 24);
  CHECK(value_of_cell("100% → 25%") == 25);
  CHECK(value_of_cell("0 → 8/16") == 24);
  CHECK(value_of_cell("0+60") == 60);
  CHECK(value_of_cell("67,108,864") == 67108864);
  CHECK(value_of_cell("±0.25%") == 0.25);
  CHECK(value_of_cell("+1.5%") == 1.5);
  CHECK(value_of_cell("-7%") == -7);
  CHECK(value_of_cell("1e+03") == 1000);
  CHECK(value_of_cell("2.50 M (2.00x)") == 2.5e6);
  CHECK(value_of_cell("4.50 kB") == 4500);
  CHECK(value_of_cell("512 B (2.00x)") == 512);
}

TEST_CASE("a cell with no figure has no value, and never 0") {
  for (const char* cell : {"", "?", "-", "never", "none", "24 → ?", "registers -8", "nan", "inf"}) {
    CAPTURE(cell);
    CHECK_FALSE(value_of_cell(cell).has_value());
  }
}

TEST_CASE("times sort across their units") {
  double time_ns = 1.2;
  for (int step = 0; step < 24; ++step, time_ns *= 3) {
    CHECK(value_of_cell(format_time(time_ns)).value_or(0) ==
          doctest::Approx(time_ns).epsilon(1e-3));
  }
  CHECK(value_of_cell("0.5s") == 5e8);
}
