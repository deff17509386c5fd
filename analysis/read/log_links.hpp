#pragma once

#include "read/log_places.hpp"

namespace callcost {

// Gives each compiled kernel the figures of the link that followed it. A link record that follows
// no compilation is a kernel of its own. The result is in the log's order.
std::vector<PlacedKernel> apply_links(std::vector<PlacedKernel> compiled,
                                      std::vector<PlacedKernel> linked);

} // namespace callcost
