#pragma once

#include "model/project.hpp"

#include <functional>
#include <optional>

namespace callcost {

inline constexpr int max_options_file_depth = 16;

using ReadText = std::function<std::string(const std::filesystem::path&)>;

// Empty for a command that neither compiles, archives nor links. `read_text` gives its options
// files. A compile database names the source, which settles what its command is.
std::optional<BuildStep> step_of(const BuildCommand& command, const ReadText& read_text,
                                 const std::filesystem::path& known_source = {});

// Further flags of the step, from a text such as that of NVCC_APPEND_FLAGS.
std::vector<Flag> flags_for(const BuildStep& step, std::string_view text,
                            const ReadText& read_text);

// From nvcc's own spelling, as in "-arch=sm_90".
Flag flag_of(const std::string& word);

Flag input_flag(const std::filesystem::path& file);

// The flags as a command takes them.
Words words_of(const std::vector<Flag>& flags);

} // namespace callcost
