#include "experiment/causes/controls.hpp"
#include "experiment/causes/remedies.hpp"
#include "experiment/sass_views.hpp"
#include "metrics/occupancy.hpp"

#include <doctest/doctest.h>

#include <algorithm>

using namespace callcost;

namespace {

Row row_with(std::int64_t registers, const std::string& hash) {
  Row row{
      .kernel = {.arch = "sm_90", .resources = {registers, 0, 0, 0, 0}, .code = Code{.hash = hash}},
      .block = {256, 1, 1}};
  row.occupancy = theoretical_occupancy("sm_90", row.kernel.resources, 256);
  return row;
}

// 28 registers inlined, and 62 under -rdc.
struct Rdc {
  Variant baseline{row_with(28, "inline")};
  Variant variant{row_with(62, "rdc")};
  VariantSpec baseline_spec{.boundary_spec = {"", "same-unit", Link::none, "direct"}};
  VariantSpec spec{.name = "w/rdc",
                   .arch = "sm_90",
                   .boundary_spec = {"", "own-unit", Link::rdc, "direct", true},
                   .functions = {"f"},
                   .block = {256, 1, 1}};
  Group group;
  SlowerVariant slower{&variant, &baseline, &spec, &baseline_spec, &group};
  BuiltRows built{{"w/rdc/control=hard-sealed", row_with(30, "hard")},
                  {"w/rdc/control=hard-sealed-and-called", row_with(32, "hard, called")},
                  {"w/rdc/control=sealed", row_with(30, "sealed")},
                  {"w/rdc/control=sealed-and-called", row_with(32, "called")}};
};

Ratio exactly(double value) { return {"", value, value, value}; }

std::vector<std::string> names_of(const auto& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) {
    names.push_back(item.name);
  }
  return names;
}

} // namespace

TEST_CASE_FIXTURE(Rdc, "each control is held at the variant's occupancy") {
  const auto steps = control_steps(slower, built);
  REQUIRE(steps.size() == 4);
  CHECK(steps[0].before.occupancy->active_warps == 64);
  CHECK_FALSE(steps[0].before.is_held);
  for (const auto& step : steps) {
    CHECK(step.after.occupancy->active_warps == 32);
    CHECK(step.after.is_held);
  }
}

TEST_CASE_FIXTURE(Rdc, "a control that needs more registers takes its partner down with it") {
  built["w/rdc/control=sealed-and-called"] = row_with(128, "called");
  const auto steps = control_steps(slower, built);
  CHECK(steps[1].after.occupancy->active_warps == 32);
  CHECK(steps[3].before.occupancy->active_warps == 16);
  CHECK(steps[3].after.occupancy->active_warps == 16);
}

TEST_CASE_FIXTURE(Rdc, "shares come from the controls' times, and the rest stays unexplained") {
  auto steps = control_steps(slower, built);
  // 100 becomes 130 held, 135 sealed and 139 with the call; the variant takes 150.
  const std::array<double, 5> times{100, 130, 135, 135, 139};
  for (std::size_t step = 0; step < 4; ++step) {
    steps[step].before.ratio = exactly(times.at(step) / 100);
    steps[step].after.ratio = exactly(times.at(step + 1) / times.at(step));
  }
  auto cause = cause_from(exactly(1.5), steps);
  CHECK(*cause.occupancy == doctest::Approx(0.6));
  CHECK(*cause.codegen == doctest::Approx(0.1));
  CHECK(*cause.by_reference == 0);
  CHECK(*cause.call == doctest::Approx(0.08));
  CHECK(cause.unexplained == doctest::Approx(0.22));

  steps[3].after.ratio = exactly(2); // far beyond the variant itself
  CHECK_FALSE(cause_from(exactly(1.5), steps).call);
  steps[3].after.ratio = Ratio{"", 1.03, 0.8, 1.3};
  CHECK_FALSE(cause_from(exactly(1.5), steps).call);
  steps[3].after.ratio.reset();
  cause = cause_from(exactly(1.5), steps);
  CHECK_FALSE(cause.call);
  CHECK(cause.unexplained == doctest::Approx(0.3));
  CHECK_FALSE(cause_from(Ratio{"", 1.001, 0.99, 1.01}, steps).occupancy);
}

TEST_CASE_FIXTURE(Rdc, "hard barriers are used only where they bring back lost work") {
  variant.kernel.code->instructions = 220;
  built["w/rdc/control=hard-sealed-and-called"].kernel.code->calls = {{"callcost_empty"}};
  built["w/rdc/control=hard-sealed"].kernel.code->instructions = 215;
  built["w/rdc/control=sealed"].kernel.code->instructions = 205;
  CHECK(control_steps(slower, built)[1].after.kernel.code->hash == "sealed");
  built["w/rdc/control=sealed"].kernel.code->instructions = 20;
  CHECK(control_steps(slower, built)[1].after.kernel.code->hash == "hard");
}

TEST_CASE_FIXTURE(Rdc, "the empty function has a frame only if the real callee saves something") {
  const auto has_frame = [&] { return control_builds(slower).at(1).boundary_spec.has_frame; };
  variant.kernel.name = "kernel";
  auto& code = *variant.kernel.code;
  code.calls = {{.callee = "f", .caller = "kernel"},
                {.callee = "divide", .kind = CallKind::helper, .caller = "kernel"}};
  code.spills = {{.function = "f", .kind = SpillKind::pressure, .store_bytes = 8},
                 {.function = "divide", .kind = SpillKind::save, .store_bytes = 8}};
  CHECK_FALSE(has_frame());
  SUBCASE("registers") {
    code.spills[0].kind = SpillKind::save;
    CHECK(has_frame());
  }
  SUBCASE("a convergence barrier, which only the ABI saves") {
    code.calls[1].caller = "f";
    CHECK(has_frame());
    spec.boundary_spec.link = Link::none;
    CHECK_FALSE(has_frame());
  }
}

TEST_CASE_FIXTURE(Rdc, "references have a step only if hiding them moves something to the stack") {
  CHECK(control_builds(slower).size() == 4);
  variant.kernel.resources.stack_bytes = 56;
  CHECK(control_builds(slower).size() == 6);
  built["w/rdc/control=sealed-values"] = row_with(30, "values");
  CHECK(control_steps(slower, built)[2].before.kernel.code->hash == "sealed");

  built["w/rdc/control=sealed"].kernel.resources.stack_bytes = 56;
  const auto steps = control_steps(slower, built);
  CHECK(steps[1].after.kernel.code->hash == "values");
  CHECK((steps[2].share == &Cause::by_reference));
  CHECK(steps[2].before.kernel.code->hash == "values");
  CHECK(steps[2].after.kernel.code->hash == "sealed");
}

TEST_CASE_FIXTURE(Rdc, "the remedies aim at the baseline's occupancy") {
  const auto plans = plan_remedies(slower);
  CHECK(names_of(plans) == std::vector<std::string>{"lto", "header", "no-rdc", "register-cap",
                                                    "launch-bounds", "block=64", "block=128",
                                                    "block=512"});
  CHECK(plans[3].build->flags == std::vector<std::string>{"-maxrregcount=32"});
  CHECK(plans[4].build->launch_bounds == "256, 8");
}

TEST_CASE("remedies rank by time, with the failed last") {
  const std::vector<Remedy> tried{{{.name = "failed"}},
                                  {{.name = "worse", .ratio = exactly(1.2)}},
                                  {{.name = "best", .ratio = exactly(0.7)}}};
  CHECK(names_of(ranked(tried)) == std::vector<std::string>{"best", "worse", "failed"});
}

TEST_CASE("two listings line up around what only one has") {
  const std::vector<MarkedLine> left{{"", "LDG"}, {"", "FMUL"}, {"", "STG"}};
  const std::vector<MarkedLine> right{
      {"", "LDG"}, {"", "MOV"}, {"", "CALL"}, {"", "FMUL"}, {"", "STG"}};
  const auto rows = align(left, right);
  REQUIRE(rows.size() == 5);
  CHECK(rows[1].first == nullptr);
  CHECK(rows[3] == AlignedRow{&left[1], &right[3]});
}
