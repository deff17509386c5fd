#pragma once

// Which APIs and devices this machine has, and the programs that run on them.

#include "model/detected_runtimes.hpp"
#include "phases/choice.hpp"
#include "phases/platforms.hpp"
#include "phases/result.hpp"
#include "tools/gpus.hpp"
#include "tools/meson_folder.hpp"

namespace callcost {

// A row without its workload. It has a command unless it cannot run, and then the row says why.
struct ApiCandidate {
  ApiRow row;
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
};

struct PhasesMachine {
  std::string processor;
  OptionalGpu gpu;
};

// The rows as they are known before anything is built: one stands for all of an API's platforms.
std::vector<RowChoice::Row> possible_rows();

class ApiCandidates {
public:
  // Builds the programs that the choice needs, and asks them for their devices.
  ApiCandidates(PhasesMachine machine, const RowChoice& choice, const Path& build_folder,
                double timeout_seconds);

  [[nodiscard]] const std::vector<ApiCandidate>& all() const { return all_; }
  [[nodiscard]] const ApiCandidate& plain_loop() const { return plain_loop_; }
  [[nodiscard]] const Path& folder() const { return folder_.path(); }

  struct Program;

private:
  [[nodiscard]] std::vector<std::string> missing_of(const Program& program) const;
  [[nodiscard]] ApiCandidate built(const Program& program) const;
  void add_platforms(const ApiCandidate& api, const Program& program, double timeout_seconds);
  std::string hardware_of(const PlatformDevice& device);

  PhasesMachine machine_;
  DetectedRuntimes detected_;
  MesonFolder folder_;
  std::map<std::string, std::string> hardware_; // by UUID
  bool is_all_built_ = true;
  std::vector<ApiCandidate> all_;
  ApiCandidate plain_loop_;
};

} // namespace callcost
