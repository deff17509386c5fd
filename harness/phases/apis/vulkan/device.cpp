#include "device.hpp"

#include <cstring>

namespace {

// Null where the loader finds no driver, or the driver none of its hardware.
VkInstance create_instance() {
  auto application = blank<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
  application.apiVersion = VK_API_VERSION_1_2;
  auto info = blank<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
  info.pApplicationInfo = &application;
  VkInstance instance = VK_NULL_HANDLE;
  const VkResult status = vkCreateInstance(&info, nullptr, &instance);
  if (status == VK_ERROR_INCOMPATIBLE_DRIVER || status == VK_ERROR_INITIALIZATION_FAILED) {
    return VK_NULL_HANDLE;
  }
  check(status, "start Vulkan");
  return instance;
}

std::vector<VkPhysicalDevice> physical_devices(VkInstance instance) {
  unsigned count = 0;
  // Drivers that all lack their hardware make this fail, not count zero.
  if (instance == VK_NULL_HANDLE ||
      vkEnumeratePhysicalDevices(instance, &count, nullptr) == VK_ERROR_INITIALIZATION_FAILED) {
    return {};
  }
  std::vector<VkPhysicalDevice> devices(count);
  check(vkEnumeratePhysicalDevices(instance, &count, devices.data()), "list the devices");
  return devices;
}

FoundDevice describe(VkPhysicalDevice device) {
  auto driver =
      blank<VkPhysicalDeviceDriverProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
  auto identity =
      blank<VkPhysicalDeviceIDProperties>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
  auto all = blank<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  all.pNext = &identity;
  identity.pNext = &driver;
  vkGetPhysicalDeviceProperties2(device, &all);
  const auto type = all.properties.deviceType;
  FoundDevice found;
  found.platform = driver.driverName;
  found.kind = type == VK_PHYSICAL_DEVICE_TYPE_CPU     ? "cpu"
               : type == VK_PHYSICAL_DEVICE_TYPE_OTHER ? "other"
                                                       : "gpu";
  found.name = all.properties.deviceName;
  found.driver = driver.driverInfo;
  std::memcpy(found.uuid.data(), identity.deviceUUID, found.uuid.size());
  return found;
}

unsigned compute_family(VkPhysicalDevice device) {
  unsigned count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families.data());
  for (unsigned family = 0; family < count; ++family) {
    if ((families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) {
      return family;
    }
  }
  throw std::runtime_error("the device has no queue for compute shaders");
}

} // namespace

void check(VkResult status, const char* step) {
  if (status != VK_SUCCESS) {
    throw std::runtime_error(std::string("cannot ") + step + ": VkResult " +
                             std::to_string(status));
  }
}

std::vector<FoundDevice> vulkan_devices() {
  VkInstance instance = create_instance();
  const auto devices = physical_devices(instance);
  std::vector<FoundDevice> found(devices.size());
  std::transform(devices.begin(), devices.end(), found.begin(), describe);
  vkDestroyInstance(instance, nullptr);
  return found;
}

Device::Device(unsigned index) : instance_(create_instance()) {
  const auto devices = physical_devices(instance_);
  if (index >= devices.size()) {
    throw std::runtime_error("the device has gone");
  }
  physical_ = devices[index];

  const float priority = 1;
  auto queue = blank<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
  queue.queueFamilyIndex = compute_family(physical_);
  queue.queueCount = 1;
  queue.pQueuePriorities = &priority;
  auto device = blank<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
  device.queueCreateInfoCount = 1;
  device.pQueueCreateInfos = &queue;
  check(vkCreateDevice(physical_, &device, nullptr, &device_), "open the device");
  vkGetDeviceQueue(device_, queue.queueFamilyIndex, 0, &queue_);

  auto pool = blank<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.queueFamilyIndex = queue.queueFamilyIndex;
  check(vkCreateCommandPool(device_, &pool, nullptr, &pool_), "create a command pool");
}

Device::~Device() {
  vkDestroyCommandPool(device_, pool_, nullptr);
  for (const auto& buffer : buffers_) {
    vkDestroyBuffer(device_, buffer.handle, nullptr);
    vkFreeMemory(device_, buffer.memory, nullptr);
  }
  vkDestroyDevice(device_, nullptr);
  vkDestroyInstance(instance_, nullptr);
}

unsigned Device::memory_type(unsigned allowed, Place place) const {
  constexpr unsigned mappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  // Cached memory if there is any: the processor reads the other kind many times more slowly.
  const auto choices =
      place == Place::host
          ? std::vector<unsigned>{mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable}
          : std::vector<unsigned>{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
  for (const unsigned wanted : choices) {
    for (unsigned type = 0; type < memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) != 0 &&
          (memory.memoryTypes[type].propertyFlags & wanted) == wanted) {
        return type;
      }
    }
  }
  throw std::runtime_error("the device has no memory for a buffer");
}

Buffer Device::allocate(std::size_t bytes, Place place) {
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(physical_, &properties);
  if (bytes > properties.limits.maxStorageBufferRange) {
    throw std::runtime_error("a shader on this device can reach only " +
                             std::to_string(properties.limits.maxStorageBufferRange) +
                             " bytes of a buffer; lower --elements");
  }
  Buffer buffer;
  auto info = blank<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
  info.size = bytes;
  info.usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
  check(vkCreateBuffer(device_, &info, nullptr, &buffer.handle), "create a buffer");

  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device_, buffer.handle, &needs);
  auto memory = blank<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
  memory.allocationSize = needs.size;
  memory.memoryTypeIndex = memory_type(needs.memoryTypeBits, place);
  check(vkAllocateMemory(device_, &memory, nullptr, &buffer.memory), "allocate a buffer");
  check(vkBindBufferMemory(device_, buffer.handle, buffer.memory, 0), "bind a buffer");
  if (place == Place::host) {
    check(vkMapMemory(device_, buffer.memory, 0, bytes, 0, &buffer.mapped), "map a buffer");
  }
  return buffers_.emplace_back(buffer);
}

VkCommandBuffer Device::record(const std::function<void(VkCommandBuffer)>& add_commands) {
  auto info = blank<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  info.commandPool = pool_;
  info.commandBufferCount = 1;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device_, &info, &commands), "allocate commands");
  const auto begin = blank<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  check(vkBeginCommandBuffer(commands, &begin), "record commands");
  add_commands(commands);
  auto barrier = blank<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
  barrier.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
  barrier.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &barrier, 0, nullptr, 0, nullptr);
  check(vkEndCommandBuffer(commands), "record commands");
  return commands;
}

void Device::run(VkCommandBuffer commands) {
  auto submission = blank<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
  submission.commandBufferCount = 1;
  submission.pCommandBuffers = &commands;
  check(vkQueueSubmit(queue_, 1, &submission, VK_NULL_HANDLE), "submit commands");
  check(vkQueueWaitIdle(queue_), "run commands");
}
