#pragma once

#include "model/experiment.hpp"
#include "system/toolkit.hpp"
#include "tools/meson_folder.hpp"

namespace callcost {

// The first architecture and the first toolkit are the workloads' own; any others are axes.
struct MatrixSettings {
  Path experiment;
  std::vector<std::string> architectures;
  std::vector<Toolkit> toolkits;
  std::vector<DerivedVariant> derived; // built in place of the experiment's own variants
  VariantTarget target = VariantTarget::cuda;
};

// Where a Meson build folder keeps a matrix's products and its targets.
struct MatrixPaths {
  Path products;
  Path targets;

  [[nodiscard]] Path folder(const Product& product) const { return products / product.folder; }
  [[nodiscard]] Path recipe(const Product& product) const {
    return targets / (product.stem + ".recipe.json");
  }
  [[nodiscard]] Path record(const Product& product) const {
    return targets / (product.stem + ".built.json");
  }
};

// A TOML file, a folder that holds experiment.toml, or the geodetic one for an empty name.
Path find_experiment(const std::string& name);

// Validates the experiment, and builds nothing. If `folder` was built from these very files and
// settings, its manifest is taken, which saves most of a repeated run's time.
Manifest read_manifest(const MatrixSettings& settings, const Path& folder = {});

// Throws if a group's arguments, symbols or set-up kernels do not fit what its code declares.
void check_declarations(const MatrixSettings& settings, const std::vector<Group>& groups,
                        const Path& folder);

// A digest of each file that the experiment reads, by the file's name.
std::map<std::string, std::string> read_digests(const MatrixSettings& settings);

// A user's CUDA file, and what it takes to compile it.
struct DraftSource {
  std::string file;
  std::string entry;
  std::vector<std::string> include_folders;
  std::vector<std::string> flags;
};

// The text of an experiment.toml for that file's kernel, as it would lie in `folder`.
std::string draft_experiment(const DraftSource& source, const Path& folder);

Path default_build_folder(const MatrixSettings& settings);

// The build folder of an experiment's matrix: every workload, across every boundary and axis.
class Matrix {
public:
  Matrix(const MatrixSettings& settings, const Manifest& manifest, const Path& folder);

  [[nodiscard]] const Path& folder() const { return folder_.path(); }
  [[nodiscard]] MatrixPaths paths() const { return {folder() / "matrix", folder() / "rules"}; }
  // Call after the build. It spares later runs check_declarations, until a file changes.
  void note_checked(const std::vector<Group>& groups) const;
  // Builds the products whose inputs have changed. A failure is saved in the product's record.
  void build(const std::vector<Product>& products) const;
  // Throws if an input has changed since, so that no result mixes two versions of an experiment.
  void require_unchanged(const std::vector<Product>& products) const;

private:
  void run_ninja(const std::vector<std::string>& targets) const;
  void render() const;
  [[nodiscard]] bool is_unchanged(const std::vector<Product>& products) const;

  std::string manifest_digest_;
  MesonFolder folder_;
};

} // namespace callcost
