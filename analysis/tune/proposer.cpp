#include "tune/proposer.hpp"

#include "project/rewriter.hpp"
#include "read/scan.hpp"
#include "system/console.hpp"
#include "system/process.hpp"
#include "tune/goals.hpp"

#include <fmt/core.h>

namespace callcost {
namespace {

constexpr std::size_t most_requests_of_a_kind = 256;
constexpr std::size_t most_proposals_of_a_kind = 64;
constexpr std::size_t most_targets = 6;
constexpr CudaRelease first_with_maxnreg{12, 4};
// Kinds with more to gain, or with more proposals, have two turns.
constexpr std::array kinds_in_turn{
    Change::Kind::direct, Change::Kind::registers, Change::Kind::inlined, Change::Kind::noinline,
    Change::Kind::direct, Change::Kind::noinline,  Change::Kind::bounds};

const char* word_of(Change::Kind kind) { return change_words.at(static_cast<std::size_t>(kind)); }

std::string place_of(const ChangeRequest& request) {
  return fmt::format("{}:{}", request.file.filename().string(), request.line);
}

Splice splice_in(std::string_view fields) {
  const Path file = scan::take_until(fields, '\t');
  const auto number = [&] { return std::stol(std::string(scan::take_until(fields, '\t'))); };
  const TextPosition start{number(), static_cast<std::size_t>(number())};
  const TextPosition end{number(), static_cast<std::size_t>(number())};
  return {file, start, end, std::string(fields)};
}

// The requests of each kind that promise most, in the user's own files.
ChangeRequests worth_asking(const ChangeRequests& all, const ProjectSources& sources) {
  std::vector<std::pair<ChangeRequest, Promise>> ranked(all.begin(), all.end());
  std::ranges::stable_sort(ranked, std::greater(), [](auto& each) { return each.second.weight; });
  std::map<Change::Kind, std::size_t> counts;
  std::map<Path, bool> is_users;
  ChangeRequests kept;
  for (const auto& [request, promise] : ranked) {
    if (!is_users.contains(request.file)) {
      is_users[request.file] = sources.is_users(request.file);
    }
    if (is_users[request.file] && ++counts[request.kind] <= most_requests_of_a_kind) {
      kept.emplace(request, promise);
    }
  }
  return kept;
}

} // namespace

Proposer::Proposer(const TuneSettings& settings, const AsBuilt& project,
                   const ProjectSources& sources, const KernelTraces* launched)
    : settings_(settings), project_(project), sources_(sources),
      launched_(settings.goal == Goal::time ? launched : nullptr) {
  for (const auto& file : sources.shared_with_host()) {
    host_requests_.push_back("host\t" + file.string());
  }
  for (auto& modified :
       project.units.empty() ? std::vector<ModifiedBuild>() : modified_builds(project)) {
    if (const auto name = modified.build.name; modified.build.status != Status::skipped) {
      whole_builds_.push_back(keep({.change = {Change::Kind::flags, name, {}, name},
                                    .subject = "the audit's builds",
                                    .audit_build = std::move(modified)}));
    }
  }
  for (const auto& [name, flags] : settings.tried_flags) {
    whole_builds_.push_back(
        keep({.change = {Change::Kind::flags, "try:" + name, {}, quoted_command(words_of(flags))},
              .subject = "try:" + name,
              .flags = flags}));
  }
  std::erase(whole_builds_, nullptr);
}

bool Proposer::is_wanted(const std::string& name) const {
  const auto matches = [&](const auto& glob) { return matches_glob(glob, name); };
  return settings_.only.empty() || std::ranges::any_of(settings_.only, matches);
}

const Proposal* Proposer::keep(Proposal proposal) {
  const auto name = proposal.change.name;
  if (!is_wanted(name)) {
    return nullptr;
  }
  const auto [kept, is_new] = proposals_.try_emplace(name);
  if (is_new) {
    kept->second = std::move(proposal);
  }
  return &kept->second;
}

void Proposer::take_answer(const ChangeRequest& request, const Words& records) {
  Proposal proposal{{request.kind, "", request.function}};
  auto& change = proposal.change;
  std::string place = request.kind == Change::Kind::direct ? place_of(request) : "";
  std::string definition;
  std::optional<std::string> refusal;
  for (std::string_view fields : records) {
    const auto tag = scan::take_until(fields, '\t');
    if (tag == "refusal") {
      refusal = fields;
    } else if (tag == "name") {
      change.function = fields;
    } else if (tag == "splice") {
      proposal.splices.push_back(splice_in(fields));
    } else {
      definition = scan::take_until(fields, '\t');
      place = scan::take_until(fields, '\t') == "1" ? Path(definition).filename().string() : "";
      change.function = fields;
    }
  }
  for (const auto& splice : proposal.splices) {
    if (!sources_.is_users(splice.file)) {
      refusal = fmt::format("it would change {}, which is not yours", splice.file.string());
    }
  }
  change.value = !request.value.empty()                 ? std::optional(request.value)
                 : request.kind == Change::Kind::direct ? std::optional(place)
                                                        : std::nullopt;
  const auto name_at = [&](const std::string& at) {
    return fmt::format("{}:{}{}{}{}{}", word_of(request.kind), *change.function,
                       at.empty() ? "" : "@", at, request.value.empty() ? "" : "=", request.value);
  };
  change.name = name_at(place);
  proposal.subject = definition.empty() ? change.name
                                        : fmt::format("{} {} {}", is_limit(request.kind),
                                                      definition, *change.function);
  // Static functions of two files can share a name.
  if (const auto other = proposals_.find(change.name); !definition.empty() &&
                                                       other != proposals_.end() &&
                                                       other->second.subject != proposal.subject) {
    change.name = name_at(from_root(project_.target, definition));
  }
  if (refusal && !refusal->empty() && is_wanted(change.name)) {
    refusals_.emplace(change.name, *refusal);
  }
  answers_[request] = refusal ? nullptr : keep(std::move(proposal));
}

void Proposer::answer(const ChangeRequests& requests) {
  std::map<const BuildStep*, std::vector<ChangeRequest>> by_unit;
  for (const auto& [request, promise] : requests) {
    if (!answers_.try_emplace(request).second) {
      continue;
    }
    if (request.kind == Change::Kind::registers &&
        project_.build_runner.toolkit().release() < first_with_maxnreg) {
      answers_[request] =
          keep({.change = {request.kind, "registers=" + request.value, {}, request.value},
                .subject = "registers",
                .flags = {nvcc_flag("maxrregcount", request.value)}});
    } else if (const auto* unit = sources_.unit_for(request.file, promise.kernel_file)) {
      by_unit[unit].push_back(request);
    }
  }
  const std::vector asked(by_unit.begin(), by_unit.end());
  std::vector<Words> records(asked.size());
  project_.build_runner.in_parallel(asked.size(), [&](std::size_t index) {
    const auto& [unit, own] = asked[index];
    auto lines = host_requests_;
    for (const auto& [kind, function, file, line, value] : own) {
      lines.push_back(
          fmt::format("{}\t{}\t{}\t{}\t{}", word_of(kind), function, file.string(), line, value));
    }
    records[index] = ask_rewriter(*unit, project_.arch,
                                  unit->is_relocatable() ? Words{"--relocatable"} : Words(), lines);
  });
  for (std::size_t index = 0; index < asked.size(); ++index) {
    const auto& own = records[index];
    auto start = own.begin();
    for (const auto& request : asked[index].second) {
      // A unit that cannot be read has one answer for all.
      const bool is_own = *start == "request";
      const auto stop = std::find(start + 1, own.end(), "request");
      take_answer(request, {start + (is_own ? 1 : 0), stop});
      start = is_own ? stop : start;
    }
  }
}

void Proposer::refuse_calls_of_many_targets(const ChangeRequests& requests) {
  std::map<std::string, std::vector<ChangeRequest>> by_call;
  for (const auto& [request, promise] : requests) {
    if (request.kind == Change::Kind::direct && answers_.at(request) != nullptr) {
      by_call[place_of(request)].push_back(request);
    }
  }
  for (const auto& [place, targets] : by_call) {
    if (targets.size() > most_targets) {
      refusals_["direct@" + place] = fmt::format("the call has {} targets", targets.size());
      std::ranges::for_each(targets, [&](const auto& each) { answers_[each] = nullptr; });
    }
  }
}

Proposals Proposer::proposals_for(const Trial& trial) {
  progress("looking for changes to try");
  const auto requests = worth_asking(requests_for(trial, project_, launched_), sources_);
  answer(requests);
  refuse_calls_of_many_targets(requests);
  std::map<std::string, Promise> sums;
  for (const auto& [request, promise] : requests) {
    if (const auto* proposal = answers_.at(request)) {
      sums[proposal->change.name].weight += promise.weight;
      sums[proposal->change.name].share += promise.share;
    }
  }
  std::map<Change::Kind, Proposals> by_kind;
  for (const auto& [name, sum] : sums) {
    if (const auto& proposal = proposals_.at(name); sum.share >= least_gain(settings_.goal)) {
      by_kind[proposal.change.kind].push_back(&proposal);
    }
  }
  for (auto& [kind, own] : by_kind) {
    std::ranges::stable_sort(own, std::greater(),
                             [&](const Proposal* each) { return sums[each->change.name].weight; });
  }
  auto ranked = whole_builds_;
  std::map<Change::Kind, std::size_t> taken;
  for (std::size_t turn = 0; turn < most_proposals_of_a_kind * kinds_in_turn.size(); ++turn) {
    const auto kind = kinds_in_turn.at(turn % kinds_in_turn.size());
    if (taken[kind] < std::min(by_kind[kind].size(), most_proposals_of_a_kind)) {
      ranked.push_back(by_kind[kind][taken[kind]++]);
    }
  }
  return ranked;
}

std::vector<UntriedChange> Proposer::untried() const {
  std::vector<UntriedChange> all;
  all.reserve(refusals_.size());
  for (const auto& [name, reason] : refusals_) {
    // Another instance, or another unit, may have let it be written.
    if (!proposals_.contains(name)) {
      all.push_back({name, reason});
    }
  }
  return all;
}

} // namespace callcost
