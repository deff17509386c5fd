#pragma once

#include "../program.hpp"

#include <vulkan/vulkan.h>

#include <functional>

void check(VkResult status, const char* step);

// A Vulkan structure with its type set and all else zero.
template <typename Info> Info blank(VkStructureType type) {
  Info info{}; // NOLINT(bugprone-invalid-enum-default-initialization): Vulkan asks for zeros
  info.sType = type;
  return info;
}

std::vector<FoundDevice> vulkan_devices();

enum class Place { device, host };

struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  void* mapped = nullptr; // only for a buffer on the host
};

// What CUDA and OpenCL call a context: an instance, a device, its queue, and its buffers.
class Device {
public:
  explicit Device(unsigned index);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] VkDevice handle() const { return device_; }
  Buffer allocate(std::size_t bytes, Place place);
  // The commands, then a barrier that shows what they wrote to later ones and to the host.
  VkCommandBuffer record(const std::function<void(VkCommandBuffer)>& add_commands);
  void run(VkCommandBuffer commands);

private:
  [[nodiscard]] unsigned memory_type(unsigned allowed, Place place) const;

  VkInstance instance_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  std::vector<Buffer> buffers_;
};
