#include "audit/builds/kinds.hpp"
#include "audit/document.hpp"
#include "report/text.hpp"

#include <doctest/doctest.h>

using namespace callcost;

namespace {

// A build of one kernel, whose machine code differs from as-built's.
AuditedBuild build_with(const std::string& name, std::int64_t calls, std::int64_t registers = 32) {
  Kernel kernel{.symbol = "k", .name = "k()", .resources = {.registers = registers}};
  kernel.code = Code{.hash = name, .calls = {{.callee = "f()", .sites = calls}}};
  return {.name = name, .build_seconds = 1, .rebuild_seconds = 1, .kernels = {{kernel}}};
}

AuditedBuild timed(AuditedBuild build, double low, double high) {
  const auto verdict = high < 1 ? Verdict::faster : low > 1 ? Verdict::slower : Verdict::undecided;
  build.status = Status::measured;
  build.ratio = Ratio{as_built, (low + high) / 2, low, high, verdict};
  return build;
}

AuditedBuild with_notice(AuditedBuild build, const std::string& text) {
  build.kernels[0].kernel.notices = {{.text = text}};
  return build;
}

constexpr const char* dropped_setmaxnreg = "'setmaxnreg' ignored to maintain compatibility";

Audit audit_of(std::vector<AuditedBuild> builds,
               const AuditedBuild& baseline = build_with(as_built, 10)) {
  builds.insert(builds.begin(), baseline);
  Audit audit;
  audit.builds = std::move(builds);
  mark_code_changes(audit);
  audit.advice = advise(audit);
  return audit;
}

// As in "lto unity (no-rdc)", with the builds that are not recommended in brackets.
std::string ranking(const Audit& audit) {
  return joined(audit.advice, " ", [](const Advice& advice) {
    return advice.recommended ? advice.build : "(" + advice.build + ")";
  });
}

bool first_says(const Audit& audit, const char* words) {
  return audit.advice.at(0).summary.find(words) != std::string::npos;
}

} // namespace

TEST_CASE("untimed builds rank by the calls that remain, and one that gains nothing comes last") {
  const auto audit = audit_of({build_with("lto", 4), build_with("unity", 0),
                               build_with("no-rdc", 10), build_with("move:f", 12)});
  CHECK(ranking(audit) == "unity lto (no-rdc) (move:f)");
  CHECK(first_says(audit, "from 10 to 0"));
}

TEST_CASE("of builds that gain alike, the smaller change to the project comes first") {
  CHECK(ranking(audit_of({build_with("lto", 0), build_with("unity", 0), build_with("no-rdc", 0),
                          build_with("move:g", 0), build_with("move:f", 0)})) ==
        "no-rdc lto unity move:g move:f");
}

TEST_CASE("fewer registers are a gain, but no reason to prefer the larger change") {
  CHECK(ranking(audit_of({build_with("lto", 10, 30), build_with("unity", 10, 20),
                          build_with("no-rdc", 10, 40)})) == "lto unity (no-rdc)");
}

TEST_CASE("a faster build leads only where the intervals are apart") {
  const auto lto = timed(build_with("lto", 0), 0.50, 0.60);
  CHECK(ranking(audit_of({lto, timed(build_with("unity", 0), 0.40, 0.49)})) == "unity lto");
  CHECK(ranking(audit_of({lto, timed(build_with("unity", 0), 0.40, 0.51)})) == "lto unity");
  // Only no-rdc and unity are apart, so no-rdc waits for unity, which waits for lto.
  CHECK(ranking(audit_of({lto, timed(build_with("unity", 0), 0.40, 0.51),
                          timed(build_with("no-rdc", 0), 0.59, 0.70)})) == "lto unity no-rdc");
}

TEST_CASE("a measured time outranks calls and registers") {
  const auto audit =
      audit_of({timed(build_with("lto", 0), 1.1, 1.2), timed(build_with("no-rdc", 0), 0.9, 1.05),
                timed(build_with("unity", 20, 99), 0.4, 0.6)});
  CHECK(ranking(audit) == "unity (no-rdc) (lto)");
  CHECK(first_says(audit, "2.000 times as fast (95% interval 1.667 to 2.500)"));
}

TEST_CASE("a loss that ptxas reports outweighs calls, and another notice does not") {
  const auto lto = build_with("lto", 0);
  const auto unity = build_with("unity", 5);
  CHECK(ranking(audit_of({with_notice(lto, dropped_setmaxnreg), unity})) == "unity (lto)");
  CHECK(ranking(audit_of({with_notice(lto, "Local memory used"), unity})) == "lto unity");
  CHECK(first_says(audit_of({with_notice(lto, dropped_setmaxnreg)}), "new slowdown"));

  const auto cured = audit_of({with_notice(lto, dropped_setmaxnreg), build_with("unity", 12)},
                              with_notice(build_with(as_built, 10), dropped_setmaxnreg));
  CHECK(ranking(cured) == "unity lto");
  CHECK(first_says(cured, "removes a slowdown that ptxas warns of: ignored setmaxnreg"));
}

TEST_CASE("a build that failed gets no advice, and unchanged or unread code is not recommended") {
  auto same = timed(build_with("lto", 0), 0.5, 0.6);
  same.kernels[0].kernel.code->hash = as_built;
  auto unread = build_with("unity", 0);
  unread.kernels[0].kernel.code.reset();
  auto wrong = build_with("no-rdc", 0);
  wrong.status = Status::wrong;
  CHECK(ranking(audit_of({same, unread, wrong})) == "(lto) (unity)");
}

TEST_CASE("every kind of build that is a remedy is advised, and the report says what it is") {
  for (const auto& kind : build_kinds) {
    const auto name = std::string(kind.name) + (kind.functions != nullptr ? ":space::f" : "");
    const auto audit = audit_of({build_with(name, 0)});
    CHECK(ranking(audit) == (kind.is_remedy() ? name : ""));
    const auto text = render_text(audit_document(audit, false, false));
    CHECK(text.find(name + " " + std::string(kind.about.substr(0, 30))) != std::string::npos);
    CHECK(std::ranges::count(build_kinds, kind.effort, &BuildKind::effort) == 1);
  }
}

TEST_CASE("a build that changes what the code means is not recommended, however fast it is") {
  auto unity = timed(build_with("unity", 0), 0.1, 0.2);
  unity.meaning_change = "line 4 of g.cu is preprocessed differently";
  const auto audit = audit_of({unity, timed(build_with("lto", 0), 0.5, 0.6)});
  CHECK(ranking(audit) == "lto (unity)");
  CHECK(audit.advice[1].summary.find("line 4 of g.cu") != std::string::npos);
}

TEST_CASE("advice names a kernel that loses, though the total gains") {
  auto lto = timed(build_with("lto", 0), 0.5, 0.6);
  CHECK(!first_says(audit_of({lto}), "slow"));
  lto.kernels[0].ratio = timed(lto, 1.2, 1.3).ratio;
  CHECK(first_says(audit_of({lto}), "It slows down k() (1.250 times as long)"));

  auto own = build_with(as_built, 10);
  auto untimed = build_with("lto", 0);
  own.kernels[0].occupancy = Occupancy{.active_warps = 32, .max_warps = 64};
  untimed.kernels[0].occupancy = Occupancy{.active_warps = 16, .max_warps = 64};
  CHECK(first_says(audit_of({untimed}, own), "k() has 25% occupancy, not 50%"));
}

TEST_CASE("an audit whose other builds all failed gives no clean bill of health") {
  auto lto = build_with("lto", 0);
  CHECK(no_better_build(audit_of({build_with("lto", 10)})).starts_with("None of the builds"));
  lto.status = Status::failed;
  const auto text = no_better_build(audit_of({lto}));
  CHECK(text.starts_with("No other build could be made"));
  CHECK(text.ends_with("no figures for lto, which failed."));
}

TEST_CASE("untimed, the project's heaviest kernel leads, and the toolkit's come last") {
  auto own = build_with(as_built, 0, 200);
  own.kernels[0].kernel.name = "void cub::Sort<int>()";
  for (const auto& [name, registers] : {std::pair("a()", 8), {"lookup()", 100}}) {
    own.kernels.push_back(build_with(as_built, 0, registers).kernels[0]);
    own.kernels.back().kernel.name = name;
  }
  const auto audit = audit_of({}, own);
  CHECK(callcost::joined(kernels_by_importance(audit), " ", [](const auto& each) {
          return each.first;
        }) == "lookup() a() void cub::Sort<int>()");
}
