#include "project/modules.hpp"
#include "project/trace.hpp"
#include "read/effects.hpp"
#include "replay/program_state.hpp"
#include "stats/strata.hpp"
#include "stats/verdicts.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace callcost;

namespace {

std::vector<std::size_t> numbers_in(const ProgramState& state) {
  std::vector<std::size_t> numbers;
  std::ranges::transform(state.allocations(), std::back_inserter(numbers), &Allocation::number);
  return numbers;
}

Effects effects_of_one(const std::string& opcode, const std::string& operands) {
  const Function function{.instructions = {{.opcode = opcode, .operands = operands}}};
  return effects_of({&function});
}

// The baseline and one other candidate, with 12 observations of two readings.
Term steady_term(double baseline_ns, double other_ns, double weight, double overhead_ns = 0) {
  const auto candidate = [](double time_ns) {
    return TimedCandidate{.samples_ns = SamplesNs(12, {time_ns, time_ns}), .timer = Timer{}};
  };
  return {{candidate(baseline_ns), candidate(other_ns)}, weight, overhead_ns};
}

} // namespace

TEST_CASE("launches of three sizes make three strata, however few and however mixed") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<double> durations_ns;
    std::map<double, double> totals_ns;
    for (const double size_ns : {1e4, 1e5, 1e6}) {
      for (auto count = 1 + random() % 100; count > 0; --count) {
        durations_ns.push_back(size_ns + static_cast<double>(random() % 100));
        totals_ns[size_ns] += durations_ns.back();
      }
    }
    std::ranges::shuffle(durations_ns, random);
    const auto strata = strata_of(durations_ns, 3);
    REQUIRE(strata.size() == 3);
    CHECK(std::ranges::is_sorted(strata, std::greater(), &Stratum::total_ns));
    for (const auto& [sample, total_ns] : strata) {
      CHECK(total_ns == std::prev(totals_ns.upper_bound(durations_ns[sample]))->second);
    }
  }
  CHECK(strata_of(std::array{5.0, 5.0}, 3).size() == 2);
  CHECK(strata_of(std::array{1.0, 1.0, 9.0}, 1).at(0).sample == 2);
}

TEST_CASE("a sum weights each launch by its time, without the launch's own cost") {
  const std::array terms{steady_term(1100, 600, 3, 100), steady_term(5000, 5000, 1)};
  const auto sum = compare(weighted_sum(terms, 2000), 1, 0);
  CHECK(sum.timing.value().time_ns == doctest::Approx(3 * 500 + 5000 + 2000));
  CHECK(sum.ratio.value().value == doctest::Approx(0.85));
}

TEST_CASE("a trace orders processes by their first launch, and finds what ran side by side") {
  Trace trace;
  add_trace("launches 2 a\n500 600 1 0\n700 900 1 0\nlaunches 1 b\n800 850 2 0\n"
            "launches 1 c\n590 700 1 1\nend\n",
            trace);
  add_trace("launches 1 a\n100 830 5 0\nend\n", trace);
  const auto& first = trace.kernels.at("a");
  CHECK(first.by_process.at(0).durations_ns == std::vector{730.0});
  CHECK(first.by_process.at(1).durations_ns == std::vector{100.0, 200.0});
  CHECK(first.ran_beside == std::set<std::string>{"b"});
  CHECK(!first.is_in_graph);
  CHECK(trace.kernels.at("c").is_in_graph);
}

TEST_CASE("a build's variables are matched by symbol, or else by name and size") {
  const std::vector<ModuleVariable> of_program{{"a_n", "n", 4}, {"b_n", "n", 4}, {"w", "w", 8}};
  const auto sources_of = [&](const ModuleVariable& variable) {
    std::vector<std::size_t> sources;
    std::ranges::transform(match_variables(of_program, {variable}).copies,
                           std::back_inserter(sources), &SymbolCopy::symbol);
    return sources;
  };
  CHECK(sources_of({"b_n", "n", 4}) == std::vector<std::size_t>{1});
  CHECK(sources_of({"n", "n", 4}) == std::vector<std::size_t>{0, 1});
  CHECK(sources_of({"w", "w", 1}).empty());
  CHECK(match_variables(of_program, {{"w", "w", 1}}).is_doubtful);
  CHECK(!match_variables(of_program, {{"w", "w", 8}}).is_doubtful);
  CHECK(!match_variables({}, of_program).is_doubtful);
}

TEST_CASE("a kernel could wait only with a load that passes its cache, or an atomic's result") {
  CHECK(effects_of_one("LDG.E.STRONG.SYS", "R0, desc[UR4][R2.64]").polls);
  CHECK(effects_of_one("ATOMG.E.CAS.STRONG.GPU", "PT, R4, [R2], R4, R5").polls);
  CHECK(!effects_of_one("ATOMG.E.ADD.F64.RN.STRONG.GPU", "PT, RZ, [R2], R4").polls);
  CHECK(!effects_of_one("RED.E.ADD.STRONG.GPU", "[R2], R4").polls);
  CHECK(!effects_of_one("LDG.E.SYS", "R0, [R2]").polls);
  CHECK(effects_of_one("SUST.D.BA.1D.STRONG.SM.TRAP", "[R0], R2, UR4").writes_surface);
}

TEST_CASE("an allocation is forgotten when it is freed, unmapped, replaced or loses its context") {
  ProgramState state;
  for (const std::uint64_t address : {100, 200, 300, 400, 500}) {
    state.allocated(
        {address, 100, address == 500 ? AllocationKind::pooled : AllocationKind::plain});
  }
  state.freed(150, 0);
  CHECK(numbers_in(state) == std::vector<std::size_t>{1, 2, 3, 4, 5});
  state.freed(200, 0);
  state.allocated({350, 10});
  CHECK(numbers_in(state) == std::vector<std::size_t>{1, 6, 4, 5});
  state.freed(300, 200);
  CHECK(numbers_in(state) == std::vector<std::size_t>{1, 5});
  state.context_destroyed(nullptr);
  CHECK(numbers_in(state) == std::vector<std::size_t>{5});
}

TEST_CASE("a capture stops replay while it lasts, and shared memory or a heap for good") {
  ProgramState state;
  state.called("cuStreamBeginCapture_v2", true);
  state.allocated({100, 8, AllocationKind::pooled});
  CHECK(state.obstacle());
  state.called("cuStreamEndCapture", false);
  state.called("cuMemAllocManaged", false);
  state.module_loaded({"\0my_malloc\0", 11});
  CHECK(!state.obstacle());
  CHECK(state.allocations().at(0).is_of_graph);
  for (const char* function :
       {"cuMemAllocManaged", "cuIpcOpenMemHandle_v2", "cuCtxEnablePeerAccess"}) {
    auto sharing = state;
    sharing.called(function, true);
    CHECK(sharing.obstacle());
  }
  state.module_loaded({"\0malloc\0", 8});
  CHECK(state.obstacle());
}
