#pragma once

// Runs build steps in a folder of its own: in parallel, each once, and not again while what it
// read is unchanged.

#include "model/project.hpp"
#include "system/fingerprints.hpp"
#include "system/process.hpp"
#include "system/toolkit.hpp"

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

namespace callcost {

struct Task {
  BuildStep step; // its output and inputs are in the build runner's folder
  std::vector<const Task*> needs;
  int level = 0; // higher than that of every task that it needs
  std::optional<std::string> failure;
  bool is_unfinished = false; // its failure is only that the deadline came
  double seconds = 0;         // of processor time, when it last ran
};

class BuildRunner {
public:
  // Throws if the folder holds anything but an earlier audit's.
  BuildRunner(const Path& folder, Toolkit toolkit, std::size_t parallel_tasks);

  // The architecture joins the key of a step with -arch=native, whose command does not show it.
  void set_architecture(const std::string& arch) { architecture_ = arch; }

  // Equal steps share one task, whose folder bears the label of the first build to add it.
  const Task& add(BuildStep step, const std::string& label, std::vector<const Task*> needs);
  // Runs the tasks that were added since the last call.
  void run_tasks();
  // From then on, compilers are stopped, and only those in the cache succeed.
  void set_deadline(std::optional<Moment> deadline) { deadline_ = deadline; }
  // The canonical paths of all that a compile read. Empty if they are not known.
  [[nodiscard]] static std::optional<std::set<Path>> files_read_by(const Task& task);

  // The file's folder is named by a hash of the text, so that it is never rewritten.
  [[nodiscard]] Path write_source(const std::string& name, const std::string& text) const;
  // What `compute` says of the file, from the cache while the file is unchanged.
  std::string cached(const Path& file, const std::string& topic,
                     const std::function<std::string()>& compute) const;
  void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) const;

  // The processor time of the tasks that were not in the cache.
  [[nodiscard]] double seconds_spent() const { return seconds_spent_; }
  [[nodiscard]] const Toolkit& toolkit() const { return toolkit_; }

private:
  void run(Task& task, Fingerprints& files);
  [[nodiscard]] std::optional<Moment> deadline_of(const Task& task) const;
  bool is_out_of_time(Task& task) const;
  [[nodiscard]] bool holds(Fingerprints& files, const Path& product) const;
  void record(const Path& product, const BuildInputs& inputs, ChangeTime started) const;

  Path folder_;
  Toolkit toolkit_;
  std::string architecture_;
  std::size_t parallel_tasks_;
  std::optional<Moment> deadline_;
  Descriptor lock_;
  mutable std::mutex fingerprinting_;         // Fingerprints is for one thread at a time.
  std::map<std::string, Task> tasks_;         // by a hash of the command and its environment
  std::map<int, std::vector<Task*>> waiting_; // by level
  std::atomic<double> seconds_spent_ = 0;
};

} // namespace callcost
