#pragma once

#include <string>
#include <vector>

namespace callcost {

// Links as a program would at run time, and prints nvJitLink's logs. The arguments are the
// library's path, its options, the units' LTO code, and -o with the cubin to write.
bool jit_link(const std::vector<std::string>& arguments);

} // namespace callcost
