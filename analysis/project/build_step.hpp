#pragma once

// Reads a command as a build step, and changes the steps of a target.

#include "model/project.hpp"
#include "system/files.hpp"

#include <functional>
#include <optional>
#include <set>

namespace callcost {

inline constexpr int max_options_file_depth = 16;

using ReadText = std::function<std::string(const Path&)>;

// Empty for a command that neither compiles, archives nor links. `read_text` gives its options
// files. A compile database names the source, which settles what its command is.
std::optional<BuildStep> step_of(const BuildCommand& command, const ReadText& read_text,
                                 const Path& known_source = {});

// Further flags of the step, from a text such as that of NVCC_APPEND_FLAGS.
std::vector<Flag> flags_for(const BuildStep& step, std::string_view text,
                            const ReadText& read_text);

// A flag from nvcc's own spelling, as in "-arch=sm_90".
Flag flag_of(const std::string& word);

Flag input_flag(const Path& file);

// The flags as a command takes them.
Words words_of(const std::vector<Flag>& flags);

// A link with no inputs yet, and with those flags of the unit that nvcc also wants at a link.
BuildStep link_like(const BuildStep& unit);
// Where nvcc links the program, it runs the device link on the way. This makes that a step.
void add_device_link(Target& target);

// The flags of a unit that LTO would forget, spelt as nvcc's device link takes them.
Words lto_link_flags(const BuildStep& unit);
// Makes flags that ask for LTO ask for machine code.
void remove_lto(std::vector<Flag>& flags);

// Takes the steps out, and their outputs out of the steps that read them.
void drop_steps(Target& target, const std::function<bool(const BuildStep&)>& is_dropped);
// Compiles these objects without -rdc, and drops a device link that has nothing left to link.
void make_whole_program(Target& target, const std::set<Path>& objects);

} // namespace callcost
