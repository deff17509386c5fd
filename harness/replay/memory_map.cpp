#include "replay/memory_map.hpp"

#include "replay/obstacle.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

namespace callcost {
namespace {

// Something that a pointer can lead to.
struct Place {
  Region region;
  std::optional<std::string> obstacle; // if the kernel can reach it
  bool is_reached = false;
  bool is_followed = false;     // its own words have been looked at
  bool follows_mapping = false; // it continues the mapping before it, and one array may span both
};

template <typename Value>
std::optional<Value> pointer_attribute(CUdeviceptr address, CUpointer_attribute which) {
  Value value{};
  return driver().cuPointerGetAttribute(&value, which, address) == CUDA_SUCCESS
             ? std::optional(value)
             : std::nullopt;
}

bool is_managed(CUdeviceptr address) {
  return pointer_attribute<unsigned>(address, CU_POINTER_ATTRIBUTE_IS_MANAGED).value_or(0) != 0;
}

bool can_read(const Gpu& gpu, CUdeviceptr mapping) {
  const CUmemLocation here{CU_MEM_LOCATION_TYPE_DEVICE, gpu.device().ordinal};
  unsigned long long flags = 0;
  return driver().cuMemGetAccess(&flags, &here, mapping) == CUDA_SUCCESS && flags != 0;
}

// Empty for memory that no kernel of this context can touch.
std::optional<Place> place_of(const Gpu& gpu, CUcontext context, const Allocation& allocation) {
  Place place{
      {allocation.address, allocation.bytes, fmt::format("allocation {}", allocation.number)}};
  auto& region = place.region;
  if (allocation.is_of_graph) {
    place.obstacle = "it can reach memory that belongs to a graph";
    return place;
  }
  const auto type = pointer_attribute<unsigned>(region.address, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
  if (!type || (allocation.kind == AllocationKind::plain && allocation.context != context) ||
      (allocation.kind == AllocationKind::mapped && !can_read(gpu, region.address))) {
    return std::nullopt;
  }
  if (is_managed(region.address)) {
    throw Obstacle(managed_memory);
  }
  region.is_pinned = type == CU_MEMORYTYPE_HOST;
  if (allocation.kind == AllocationKind::pinned) {
    region.address =
        pointer_attribute<CUdeviceptr>(region.address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
            .value_or(0);
  } else if (!region.is_pinned &&
             pointer_attribute<int>(region.address, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) !=
                 gpu.device().ordinal) {
    place.obstacle = "it can reach the memory of another GPU";
  }
  return region.address != 0 ? std::optional(place) : std::nullopt;
}

class PointerSearch {
public:
  PointerSearch(Gpu& gpu, std::vector<Place> places)
      : gpu_(gpu), places_(std::move(places)),
        reads_pageable_(gpu.attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0) {
    std::ranges::sort(places_, {}, [](const Place& place) { return place.region.address; });
    for (const auto& place : places_) {
      ranges_.push_back({place.region.address, place.region.address + place.region.bytes});
    }
  }

  // Gives the region that the bytes point into, if they are one pointer. `start` is their address.
  Region* start_from(std::string_view bytes, CUdeviceptr start = 0) {
    Region* last = nullptr;
    for (auto offset = (8 - start % 8) % 8; offset + 8 <= bytes.size(); offset += 8) {
      CUdeviceptr word = 0;
      std::memcpy(&word, bytes.data() + offset, sizeof word);
      last = take_word(word);
    }
    return bytes.size() == sizeof(CUdeviceptr) ? last : nullptr;
  }

  void follow(std::vector<Chunk> chunks) {
    for (add_unfollowed(chunks); !chunks.empty(); add_unfollowed(chunks)) {
      const auto is_hit = ChunkTable(gpu_, chunks).pointers_into(ranges_);
      chunks.clear();
      for (std::size_t index = 0; index < is_hit.size(); ++index) {
        if (is_hit[index] != 0) {
          reach(index);
        }
      }
    }
  }

  [[nodiscard]] const std::vector<Place>& places() const { return places_; }

private:
  void reach(std::size_t index) {
    while (index > 0 && places_[index].follows_mapping) {
      --index;
    }
    do {
      if (const auto& obstacle = places_[index].obstacle) {
        throw Obstacle(*obstacle);
      }
      places_[index++].is_reached = true;
    } while (index < places_.size() && places_[index].follows_mapping);
  }

  void add_unfollowed(std::vector<Chunk>& chunks) {
    for (auto& place : places_) {
      if (place.is_reached && !std::exchange(place.is_followed, true)) {
        std::ranges::copy(chunks_of(place.region), std::back_inserter(chunks));
      }
    }
  }

  Region* take_word(CUdeviceptr word) {
    // Small numbers and most floating-point ones are no addresses.
    constexpr CUdeviceptr lowest = 1 << 20;
    constexpr CUdeviceptr highest = CUdeviceptr{1} << 57U;
    if (word < lowest || word >= highest) {
      return nullptr;
    }
    const auto next = std::ranges::upper_bound(ranges_, word, {}, &AddressRange::first);
    if (next != ranges_.begin() && word <= std::prev(next)->end) {
      // An iterator at the end of an allocation points just past it.
      const auto index = static_cast<std::size_t>(next - ranges_.begin()) - 1;
      reach(index);
      return &places_[index].region;
    }
    if (pointer_attribute<unsigned>(word, CU_POINTER_ATTRIBUTE_MEMORY_TYPE)) {
      throw Obstacle("it is given the address of GPU memory that is in none of the program's "
                     "allocations, such as a variable of another module");
    }
    // A program that is not position-independent lies at addresses that are ordinary sizes.
    if (reads_pageable_ && word >> 32U != 0 && is_host_page(word)) {
      throw Obstacle("it is given the address of ordinary host memory, which this GPU can write");
    }
    return nullptr;
  }

  static bool is_host_page(CUdeviceptr address) {
    const auto page = static_cast<CUdeviceptr>(getpagesize());
    unsigned char is_resident = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the word may be any number
    return mincore(reinterpret_cast<void*>(address / page * page), 1, &is_resident) == 0;
  }

  Gpu& gpu_;
  std::vector<Place> places_;
  std::vector<AddressRange> ranges_; // one for each place
  bool reads_pageable_;
};

std::vector<Place> places_of(const Gpu& gpu, const std::vector<Allocation>& allocations) {
  CUcontext context = nullptr;
  check(driver().cuCtxGetCurrent(&context), "find the program's context");
  std::vector<Place> places;
  CUdeviceptr mapping_end = 0;
  for (const auto& allocation : allocations) {
    if (auto place = place_of(gpu, context, allocation)) {
      const bool is_mapping = allocation.kind == AllocationKind::mapped;
      place->follows_mapping = is_mapping && allocation.address == mapping_end;
      mapping_end = is_mapping ? allocation.address + allocation.bytes : 0;
      places.push_back(std::move(*place));
    }
  }
  return places;
}

// What the program's other threads write during its kernel's launch would be taken for the
// kernel's.
void wait_until_host_is_still(const std::vector<Region>& regions) {
  constexpr int most_waits = 10;
  const auto hash_of_pinned = [&] {
    std::size_t sum = 0;
    for (const auto& region : regions) {
      for (const auto& chunk : region.is_pinned ? chunks_of(region) : std::vector<Chunk>()) {
        sum = 31 * sum + std::hash<std::string>()(download(chunk.live, chunk.bytes));
      }
    }
    return sum;
  };
  auto last = hash_of_pinned();
  for (int waits = 0; waits < most_waits; ++waits) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (const auto earlier = std::exchange(last, hash_of_pinned()); earlier == last) {
      return;
    }
  }
  throw Obstacle("another thread keeps writing pinned memory that it can reach");
}

} // namespace

std::string download(CUdeviceptr address, std::uint64_t bytes) {
  std::string contents(bytes, '\0');
  check(driver().cuMemcpy(reinterpret_cast<CUdeviceptr>(contents.data()), address, bytes),
        "read the program's memory");
  return contents;
}

MemoryMap map_memory(Gpu& gpu, const ProgramLaunch& launch, const ReplayStop& stop,
                     const std::vector<Allocation>& allocations) {
  MemoryMap map;
  auto places = places_of(gpu, allocations);
  std::vector<Chunk> in_variables;
  for (const auto& variable : stop.variables) {
    Region region{.name = "the variable " + variable.name};
    std::size_t bytes = 0;
    if (driver().cuModuleGetGlobal(&region.address, &bytes, launch.module(),
                                   variable.symbol.c_str()) != CUDA_SUCCESS ||
        bytes != variable.size) {
      throw Obstacle(fmt::format("the program's module lacks {}", region.name));
    }
    if (is_managed(region.address)) {
      throw Obstacle(fmt::format("{} is in managed memory", region.name));
    }
    region.bytes = bytes;
    map.variable_addresses.push_back(region.address);
    map.variable_regions.push_back(variable.is_constant ? std::nullopt
                                                        : std::optional(map.regions.size()));
    // A build has variables of its own, and the pointer would still lead to the program's.
    places.push_back({region, fmt::format("it can reach a pointer to {}", region.name)});
    if (!variable.is_constant) {
      map.regions.push_back(region);
      std::ranges::copy(chunks_of(region), std::back_inserter(in_variables));
    }
  }

  PointerSearch search(gpu, std::move(places));
  const auto parameters = launch.parameters();
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (auto* region = search.start_from(parameters[index])) {
      region->name += fmt::format(" (parameter {})", index + 1);
    }
  }
  for (std::size_t index = 0; index < stop.variables.size(); ++index) {
    if (const auto address = map.variable_addresses[index]; stop.variables[index].is_constant) {
      search.start_from(download(address, stop.variables[index].size), address);
    }
  }
  search.follow(in_variables);

  // Memory on the GPU is saved even if no pointer was seen to lead there, since a kernel can
  // compute an address. Pinned memory is not: the host may be filling it for a later copy.
  for (const auto& place : search.places()) {
    if (!place.obstacle && (place.is_reached || !place.region.is_pinned)) {
      map.regions.push_back(place.region);
    }
  }
  if (std::ranges::any_of(map.regions, &Region::is_pinned)) {
    if (stop.polls) {
      throw Obstacle("it can reach pinned memory and has uncached loads or atomics, so it may wait "
                     "for the host");
    }
    wait_until_host_is_still(map.regions);
  }
  return map;
}

} // namespace callcost
