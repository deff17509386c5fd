#pragma once

// Runs build steps in a folder of its own: in parallel, each once, and not again while what it
// read is unchanged.

#include "model/project.hpp"
#include "system/fingerprints.hpp"
#include "system/toolkit.hpp"

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

namespace callcost {

struct Task {
  BuildStep step; // its output and inputs are in the build runner's folder
  std::vector<const Task*> needs;
  int level = 0; // above all that it needs
  bool is_scheduled = false;
  std::optional<std::string> failure;
  double seconds = 0; // of processor time, when it last ran
  bool is_from_cache = false;
};

class BuildRunner {
public:
  // Throws if the folder holds anything but an earlier audit's.
  BuildRunner(const Path& folder, Toolkit toolkit, std::size_t parallel_tasks);

  // For steps with -arch=native, whose commands do not show that the GPU is another.
  void set_architecture(const std::string& arch) { architecture_ = arch; }

  // Equal steps share one task, whose folder is labelled by the first to ask.
  const Task& add(BuildStep step, const std::string& label, std::vector<const Task*> needs);
  void run_tasks();

  // Under a name that follows from the text, so that it is never rewritten.
  [[nodiscard]] Path write_source(const std::string& name, const std::string& text) const;
  // What `compute` says of the file, from the cache while the file is unchanged.
  std::string cached(const Path& file, const std::string& topic,
                     const std::function<std::string()>& compute) const;
  void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) const;

  [[nodiscard]] double seconds_spent() const;
  [[nodiscard]] const Toolkit& toolkit() const { return toolkit_; }

private:
  void run(Task& task, Fingerprints& files) const;
  [[nodiscard]] bool holds(Fingerprints& files, const Path& product) const;
  void record(const Path& product, const BuildInputs& inputs, ChangeTime started) const;

  Path folder_;
  Toolkit toolkit_;
  std::string architecture_;
  std::size_t parallel_tasks_;
  Descriptor lock_;
  mutable std::mutex fingerprinting_; // Fingerprints is for one thread at a time.
  std::deque<Task> tasks_;
  std::map<std::string, const Task*> by_key_;
};

} // namespace callcost
