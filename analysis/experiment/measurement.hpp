#pragma once

// Between result rows and the harness: rows become candidates, and outcomes fill the rows in.

#include "experiment/matrix.hpp"
#include "experiment/result.hpp"
#include "tools/harness_client.hpp"

namespace callcost {

// Whether two rows have the same machine code, launched the same way.
bool are_identical(const Row& one, const Row& other);

Candidate candidate_of(const Row& row, const Group& group);

// A comparison group with no candidates yet.
ComparisonGroup open_comparison(const Group& group, const MatrixPaths& paths);

// The path of the cubin that holds the harness's own kernels. Throws if it did not build.
std::string instrument_for(const std::string& arch, const Manifest& manifest,
                           const MatrixPaths& paths);

// Copies the named candidate's error and status, but not its timing, into the row.
void take_verification(Row& row, const std::string& name, const ComparisonOutcome& outcome);

std::optional<std::size_t> place_in(const std::vector<TimedCandidate>& candidates,
                                    const std::string& name);

// Verifies and times each variant that can run, group by group. The result has one target.
void measure(RunResult& result, const Manifest& manifest, const MatrixPaths& paths,
             JobSettings settings, const Path& harness, const std::function<void()>& after_group);

} // namespace callcost
