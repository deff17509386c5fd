#pragma once

// An experiment as the generator's manifest describes it, already validated.

#include "model/names.hpp"
#include "model/products.hpp"

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace callcost {

using Extent = std::array<std::uint64_t, 3>;

inline std::uint64_t volume(const Extent& extent) { return extent[0] * extent[1] * extent[2]; }

struct Field {
  std::string scalar; // as NumPy spells it: f, i or u, then its bytes; b2 is bfloat16
  std::size_t offset = 0;

  [[nodiscard]] bool is_float() const { return scalar[0] == 'f' || scalar[0] == 'b'; }
  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(scalar[1] - '0'); }
};

struct Element {
  std::vector<Field> fields;
  std::size_t size = 0;
};

// Where the rows of a .npy file lie.
struct ArrayFile {
  std::string path;
  std::uint64_t offset = 0;
  Element element;
};

enum class Role : std::uint8_t {
  input,
  output,
  inout,   // restored before each launch, and checked after it
  scratch, // restored before each launch to what the set-up kernels left, and not checked
  value,
};

// A buffer or a value that a kernel is given: as a parameter, in a struct or through a symbol.
struct Argument {
  Role role = Role::input;
  std::string name;
  Element element;
  std::optional<std::uint64_t> length; // if not the workload's number of elements
  // One of these five gives the contents before a launch, unless it is an output or scratch.
  std::optional<std::string> function;
  std::optional<ArrayFile> array;
  std::optional<std::array<double, 2>> uniform;
  std::optional<std::string> size;  // "elements", "width", "height" or "depth"
  std::vector<std::uint8_t> packed; // repeated to its length
  // A checked buffer with neither reference is compared with the baseline's.
  std::optional<std::string> reference_function;
  std::optional<ArrayFile> reference_array;

  [[nodiscard]] bool is_checked() const { return role == Role::output || role == Role::inout; }
  [[nodiscard]] bool is_restored() const { return role == Role::inout || role == Role::scratch; }
};

// The bytes of one parameter or symbol. A buffer stands in them as its address.
struct Layout {
  struct Member {
    std::size_t argument = 0; // its position in the group's arguments
    std::size_t offset = 0;
  };
  std::vector<Member> members;
  std::size_t size = 0;
};

// A __constant__ or __device__ variable that is set each time that the code is loaded.
struct SymbolSpec {
  std::string name;
  Layout layout;
};

// A kernel that fills scratch buffers each time that the code is loaded.
struct SetupSpec {
  std::string kernel;
  std::vector<Layout> parameters;
  // With neither, it is launched as the timed kernel is.
  std::optional<Extent> block;
  std::optional<Extent> grid;
};

// Something that the builder makes: its folder in the matrix, and the stem of its Ninja target.
struct Product {
  std::string folder;
  std::string stem;
};

// The data that a workload's variants share.
struct Group {
  std::string name;
  std::string about;
  std::string limit; // the workload that shows how fast this one could be; may be empty
  std::vector<Argument> arguments;
  Extent elements{1, 1, 1};
  std::uint64_t elements_per_thread = 1;
  std::int64_t dynamic_shared_bytes = 0;
  double tolerance = 0;
  double relative_tolerance = 0;
  std::string unit;
  std::optional<Product> host_code;
  std::vector<Layout> parameters;
  std::vector<SymbolSpec> symbols;
  std::vector<SetupSpec> setups;
  std::optional<std::uint64_t> stack_limit_bytes;
};

// A boundary, as in variants/boundaries.toml.
struct BoundarySpec {
  std::string qualifier;
  std::string placement;
  Link link = Link::none;
  std::string call;
  bool keeps_call = false;
  std::string control;
  bool is_hard_seal = false; // a control's barriers stop ptxas too
  bool has_frame = false;    // a control's empty callee has the real one's frame

  bool operator==(const BoundarySpec&) const = default;
};

struct VariantSpec {
  std::string name;
  std::string workload;
  std::string boundary;
  std::string group;
  std::string baseline;
  VariantTarget target = VariantTarget::cuda;
  std::string arch;
  std::string nvcc;
  std::vector<std::string> flags;
  BoundarySpec boundary_spec;
  std::vector<std::string> functions;
  std::string entry; // empty where the kernel file has only one
  Extent block{1, 1, 1};
  std::optional<Extent> grid; // if not enough blocks to cover the elements
  Product product;
};

struct Manifest {
  std::string experiment;
  std::vector<Group> groups;
  std::vector<VariantSpec> variants;
  std::map<std::string, Product> instruments; // the harness's own kernels, by architecture
  std::string digest;                         // of all the above, as the generator gave it
  std::vector<std::string> read;              // the files that it was made from
  std::vector<std::string> sought;            // where a header was looked for, and was not
};

// A variant to build beside the experiment's own: another of them, changed.
struct DerivedVariant {
  std::string name;
  std::string origin;
  BoundarySpec boundary_spec;
  std::vector<std::string> flags; // added to the origin's
  std::string launch_bounds;
};

// Where a function that is behind the boundary has its body, as a variant's recipe says.
struct CalleeBody {
  std::string function; // with its namespaces and classes
  std::string file;
  std::int64_t first_line = 0;
  std::int64_t last_line = 0;
};

struct BuildRecord {
  std::optional<std::string> failure;
  std::optional<std::string> toolkit;
  std::optional<double> seconds;    // of processor time, compiling and linking
  std::vector<std::string> reports; // file names, in the order of the steps
};

Manifest parse_manifest(const std::string& text);
std::map<std::string, std::string> parse_digests(const std::string& text);
std::vector<CalleeBody> parse_bodies(const std::string& recipe);
BuildRecord parse_build_record(const std::string& text);
std::string to_text(const BuildRecord& record);
std::string to_text(const std::vector<DerivedVariant>& variants);
std::string to_text(const std::vector<std::string>& arguments);

} // namespace callcost
