#pragma once

// Makes and changes the steps of a target.

#include "model/project.hpp"
#include "system/files.hpp"
#include "system/nvcc_options.hpp"

#include <functional>
#include <set>

namespace callcost {

using Steps = std::vector<BuildStep>;

// The variables to set for a step. NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS are empty in them,
// since the step has those flags among its own, where a kind of build can edit them.
Variables environment_for(const BuildStep& step);

Flag input_flag(const Path& file);
bool takes_output_of(const BuildStep& step, const BuildStep& maker);

// A link with no inputs yet, and with those flags of the unit that nvcc also wants at a link.
BuildStep link_like(const BuildStep& unit);
// Where nvcc links the program, it runs the device link on the way. This makes that a step.
void add_device_link(Target& target);

// The flags of a unit that LTO would forget, spelt as nvcc's device link takes them.
Words lto_link_flags(const BuildStep& unit);
bool has_same_arithmetic(const BuildStep& unit, const BuildStep& other);
// Makes flags that ask for LTO ask for machine code.
void remove_lto(std::vector<Flag>& flags);

// Makes a compile without -rdc give the cubin of one of its architectures, and no host code.
void make_cubin_only(BuildStep& unit, const std::string& arch);

// Takes the steps out, and their outputs out of the steps that read them.
void drop_steps(Target& target, const std::function<bool(const BuildStep&)>& is_dropped);
// Compiles these objects without -rdc, and drops a device link that has nothing left to link.
void make_whole_program(Target& target, const std::set<Path>& objects);

} // namespace callcost
