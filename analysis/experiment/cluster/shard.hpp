#pragma once

#include <map>
#include <set>
#include <string>

namespace callcost {

// What makes two runs parts of one: each file's digest, the options and the tools, by names that a
// message can show. It holds no path, and nothing that depends on the machine's GPU.
using Identity = std::map<std::string, std::string>;

// One part of a matrix that was split between machines.
struct Shard {
  static constexpr int most = 1000; // a job array's limit, unless the cluster has raised it

  int index = 1; // from 1
  int count = 1;
  Identity identity;
  std::map<std::string, std::size_t> places; // each variant's index in the whole matrix
  // Baselines and limits that other shards own. It times them too, so that no ratio crosses
  // devices.
  std::set<std::string> repeated;
};

} // namespace callcost
