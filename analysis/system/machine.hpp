#pragma once

// The processor that this runs on, its memory and its compiler.

#include <cstdint>
#include <filesystem>
#include <string>

namespace callcost {

std::string processor_name();

// As in "x86_64".
std::string processor_architecture();

// The compiler that CUDAHOSTCXX names, or g++.
std::string host_compiler();

// As in "g++ 12.2.0".
std::string host_compiler_release();

// The host memory that this process could still take, within the limits of a container or a job.
// `root` stands for the file system's.
std::uint64_t available_memory_bytes(const std::filesystem::path& root = "/");

} // namespace callcost
