#include "experiment/causes/remedies.hpp"

#include "metrics/occupancy.hpp"
#include "model/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace callcost {
namespace {

std::optional<Occupancy> occupancy_with(const SlowerVariant& slower, const Resources& resources,
                                        const Extent& block) {
  return theoretical_occupancy(slower.spec->arch, resources,
                               static_cast<std::int64_t>(volume(block)),
                               slower.group->dynamic_shared_bytes);
}

RemedyPlan rebuilt(const SlowerVariant& slower, const std::string& name, const std::string& advice,
                   const BoundarySpec& boundary_spec) {
  const auto& origin = slower.spec->name;
  return {name, advice, DerivedVariant{origin + "/remedy=" + name, origin, boundary_spec}};
}

void add_boundary_remedies(const SlowerVariant& slower, std::vector<RemedyPlan>& plans) {
  const auto& own = slower.spec->boundary_spec;
  const auto functions = listed(slower.spec->functions);
  if (own.link == Link::rdc || (own.link == Link::none && own.keeps_call)) {
    auto linked = own;
    linked.link = Link::lto;
    linked.keeps_call = false;
    plans.push_back(rebuilt(slower, "lto",
                            fmt::format("Add {}-dlto to nvcc's compile and link lines.",
                                        own.link == Link::rdc ? "" : "-rdc=true "),
                            linked));
  }
  const BoundarySpec visible{
      .qualifier = "inline", .placement = "same-unit", .link = own.link, .call = "direct"};
  if (own.call != "direct" && own.call != "pasted") {
    plans.push_back(rebuilt(
        slower, "header",
        fmt::format(
            "Define {} in a header and call it directly. A template parameter can replace the {}.",
            functions, own.call == "virtual" ? "virtual call" : "pointer"),
        visible));
  } else if (own.placement == "own-unit") {
    plans.push_back(rebuilt(
        slower, "header", fmt::format("Move {} to a header, marked inline.", functions), visible));
  } else if (own.keeps_call) {
    plans.push_back(rebuilt(slower, "header",
                            fmt::format("Mark {} inline in place of {}.", functions, own.qualifier),
                            visible));
  }
  if (own.link == Link::rdc && own.call == "direct") {
    plans.push_back(
        rebuilt(slower, "no-rdc",
                fmt::format("Put {} in the kernel's unit, and build that without -rdc.", functions),
                {.placement = "same-unit", .link = Link::none, .call = "direct"}));
  }
}

// The register cap and the launch bounds both aim at the baseline's occupancy, or at one step more
// where the variant already has that.
void add_register_remedies(const SlowerVariant& slower, std::vector<RemedyPlan>& plans) {
  const auto& now = slower.variant->occupancy;
  if (!now || !slower.baseline->occupancy || !now->registers_to_next_step) {
    return;
  }
  constexpr std::int64_t fewest_registers = 16;
  auto capped = slower.variant->kernel.resources;
  std::optional<Occupancy> reached = now;
  while (reached && reached->registers_to_next_step &&
         (reached->active_warps == now->active_warps ||
          reached->active_warps < slower.baseline->occupancy->active_warps)) {
    *capped.registers -= *reached->registers_to_next_step;
    reached = theoretical_occupancy(slower.spec->arch, capped, now->block_size,
                                    slower.group->dynamic_shared_bytes);
  }
  if (!reached || capped.registers < fewest_registers) {
    return;
  }
  const auto flag = fmt::format("-maxrregcount={}", *capped.registers);
  plans.push_back(rebuilt(slower, "register-cap", fmt::format("Compile every unit with {}.", flag),
                          slower.spec->boundary_spec));
  plans.back().build->flags = {flag};

  const auto warps_per_block = (now->block_size + 31) / 32;
  const auto bounds =
      fmt::format("{}, {}", now->block_size, reached->active_warps / warps_per_block);
  plans.push_back(rebuilt(slower, "launch-bounds",
                          fmt::format("Mark the kernel __launch_bounds__({}).", bounds),
                          slower.spec->boundary_spec));
  plans.back().build->launch_bounds = bounds;
}

void add_block_remedies(const SlowerVariant& slower, std::vector<RemedyPlan>& plans) {
  const auto& own = slower.spec->block;
  const bool is_flat = own[1] == 1 && own[2] == 1;
  for (const std::uint64_t threads : {64U, 128U, 256U, 512U}) {
    const Extent block =
        is_flat ? Extent{threads, 1, 1} : Extent{own[0], threads / own[0] / own[2], own[2]};
    const auto fit = occupancy_with(slower, slower.variant->kernel.resources, block);
    if (volume(block) != threads || block == own || (fit && fit->active_warps == 0)) {
      continue;
    }
    auto size = std::to_string(block[0]);
    if (!is_flat) {
      size += fmt::format("x{}", block[1]);
    }
    if (block[2] > 1) {
      size += fmt::format("x{}", block[2]);
    }
    const bool regrids = slower.spec->grid != slower.baseline_spec->grid;
    plans.push_back({"block=" + size,
                     fmt::format("Launch blocks of {} threads{}.", size,
                                 regrids ? ", on a grid sized as the baseline's is" : ""),
                     std::nullopt, block});
  }
}

} // namespace

std::vector<RemedyPlan> plan_remedies(const SlowerVariant& slower) {
  std::vector<RemedyPlan> plans;
  add_boundary_remedies(slower, plans);
  add_register_remedies(slower, plans);
  add_block_remedies(slower, plans);
  return plans;
}

Remedy remedy_of(const RemedyPlan& plan, const SlowerVariant& slower, const BuiltRows& built) {
  Remedy remedy{plan.build ? built.at(plan.build->name) : *slower.variant, plan.advice};
  remedy.name = plan.name;
  if (!plan.build) {
    remedy.block = plan.block;
    remedy.grid = slower.baseline->grid;
    remedy.occupancy = occupancy_with(slower, remedy.kernel.resources, plan.block);
  }
  if (remedy.is_sound() && remedy.is_empty_kernel()) {
    remedy.status = Status::failed;
    remedy.reason = "it leaves an empty kernel, whose time says nothing of the work";
  }
  return remedy;
}

std::vector<Remedy> ranked(std::vector<Remedy> remedies) {
  std::ranges::stable_sort(remedies, {}, [](const Remedy& remedy) {
    return remedy.ratio ? remedy.ratio->value : HUGE_VAL;
  });
  return remedies;
}

} // namespace callcost
