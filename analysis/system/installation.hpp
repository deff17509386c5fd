#pragma once

#include "system/files.hpp"

#include <string>

namespace callcost {

// The programs and folders that a checkout's set-up chose, or that an installed wheel finds.
struct Installation {
  std::string version;
  Path programs;    // the folder of this executable and its helpers
  Path source_root; // holds the templates, experiments and sources that are built on demand
  Path cache;       // takes the build folders
  Path downloads;   // takes what is fetched, which is kept through an upgrade
  Path python;
  Path meson;
  Path ninja;
  Path nvcc; // empty if there is no toolkit
  Path cuobjdump;
  Path nvdisasm;
};

Installation installation();

} // namespace callcost
