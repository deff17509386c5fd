// An HLSL compute shader, compiled to SPIR-V with the program, and run on Vulkan. The data passes
// through a staging buffer, as the other APIs' drivers pass pageable memory through their own.

#include "device.hpp"

#include <cstring>
#include <optional>

namespace {

constexpr unsigned widest_dispatch = 65535;
constexpr unsigned bindings = 2;

// This must match shaders.hlsl.
struct Launch {
  unsigned count;
  unsigned row_length;
};

class Vulkan : public Api {
public:
  explicit Vulkan(const Task& task) : task_(task) {
    if (!task.kernel.empty()) {
      const auto bytes = read_whole(task.kernel + ".spv");
      code_.resize(bytes.size() / sizeof(unsigned));
      std::memcpy(code_.data(), bytes.data(), code_.size() * sizeof(unsigned));
    }
  }

  std::vector<FoundDevice> devices() override { return vulkan_devices(); }

  void setup() override {
    auto& device = device_.emplace(task_.device);
    const auto input = device.allocate(task_.input_bytes, Place::device);
    const auto output = device.allocate(task_.output_bytes, Place::device);
    const auto staging_bytes = std::max(task_.input_bytes, task_.output_bytes);
    staging_ = device.allocate(staging_bytes, Place::host);
    std::memset(staging_.mapped, unwritten_byte, staging_bytes);
    create_layout();
    create_pipeline();
    bind({input, output});

    send_ = record_copy(staging_, input, task_.input_bytes);
    dispatch_ = record_dispatch(blocks_for(task_.count), task_.count);
    fetch_ = record_copy(output, staging_, task_.output_bytes);
    device.run(device.record([&](VkCommandBuffer commands) {
      vkCmdFillBuffer(commands, input.handle, 0, VK_WHOLE_SIZE, unwritten);
      vkCmdFillBuffer(commands, output.handle, 0, VK_WHOLE_SIZE, unwritten);
    }));
    device.run(record_dispatch(rehearsal_blocks(task_), 0));
  }

  void copy_in() override {
    std::memcpy(staging_.mapped, task_.input, task_.input_bytes);
    device_->run(send_);
  }

  void kernel() override { device_->run(dispatch_); }

  void copy_out() override {
    device_->run(fetch_);
    std::memcpy(task_.output, staging_.mapped, task_.output_bytes);
  }

  void release() override {
    vkDestroyDescriptorPool(device_->handle(), descriptor_pool_, nullptr);
    vkDestroyPipeline(device_->handle(), pipeline_, nullptr);
    vkDestroyPipelineLayout(device_->handle(), layout_, nullptr);
    vkDestroyDescriptorSetLayout(device_->handle(), set_layout_, nullptr);
    device_.reset();
  }

private:
  void create_layout() {
    std::array<VkDescriptorSetLayoutBinding, bindings> slots{};
    for (unsigned slot = 0; slot < bindings; ++slot) {
      slots[slot] = {slot, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT,
                     nullptr};
    }
    auto set =
        blank<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    set.bindingCount = bindings;
    set.pBindings = slots.data();
    check(vkCreateDescriptorSetLayout(device_->handle(), &set, nullptr, &set_layout_),
          "lay out the bindings");

    const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Launch)};
    auto layout = blank<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    layout.setLayoutCount = 1;
    layout.pSetLayouts = &set_layout_;
    layout.pushConstantRangeCount = 1;
    layout.pPushConstantRanges = &constants;
    check(vkCreatePipelineLayout(device_->handle(), &layout, nullptr, &layout_),
          "lay out the pipeline");
  }

  void create_pipeline() {
    auto module = blank<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    module.codeSize = code_.size() * sizeof(unsigned);
    module.pCode = code_.data();
    auto info = blank<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    info.layout = layout_;
    info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
    info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    info.stage.pName = task_.kernel.c_str();
    check(vkCreateShaderModule(device_->handle(), &module, nullptr, &info.stage.module),
          "load the shader");
    check(
        vkCreateComputePipelines(device_->handle(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_),
        "compile the shader");
    vkDestroyShaderModule(device_->handle(), info.stage.module, nullptr);
  }

  void bind(const std::array<Buffer, bindings>& buffers) {
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, bindings};
    auto pool = blank<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
    pool.maxSets = 1;
    pool.poolSizeCount = 1;
    pool.pPoolSizes = &size;
    check(vkCreateDescriptorPool(device_->handle(), &pool, nullptr, &descriptor_pool_),
          "create a descriptor pool");
    auto set = blank<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
    set.descriptorPool = descriptor_pool_;
    set.descriptorSetCount = 1;
    set.pSetLayouts = &set_layout_;
    check(vkAllocateDescriptorSets(device_->handle(), &set, &set_), "allocate descriptors");
    for (unsigned slot = 0; slot < bindings; ++slot) {
      const VkDescriptorBufferInfo whole{buffers[slot].handle, 0, VK_WHOLE_SIZE};
      auto write = blank<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
      write.dstSet = set_;
      write.dstBinding = slot;
      write.descriptorCount = 1;
      write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
      write.pBufferInfo = &whole;
      vkUpdateDescriptorSets(device_->handle(), 1, &write, 0, nullptr);
    }
  }

  VkCommandBuffer record_copy(const Buffer& from, const Buffer& to, std::size_t bytes) {
    return device_->record([&](VkCommandBuffer commands) {
      const VkBufferCopy region{0, 0, bytes};
      vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &region);
    });
  }

  VkCommandBuffer record_dispatch(unsigned blocks, unsigned count) {
    const unsigned rows = (blocks + widest_dispatch - 1) / widest_dispatch;
    const unsigned columns = (blocks + rows - 1) / rows;
    const Launch launch{count, columns * block_size};
    return device_->record([&](VkCommandBuffer commands) {
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
      vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0,
                              nullptr);
      vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof launch, &launch);
      vkCmdDispatch(commands, columns, rows, 1);
    });
  }

  const Task& task_;
  std::vector<unsigned> code_;
  std::optional<Device> device_;
  Buffer staging_;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  VkDescriptorPool descriptor_pool_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkCommandBuffer send_ = VK_NULL_HANDLE;
  VkCommandBuffer dispatch_ = VK_NULL_HANDLE;
  VkCommandBuffer fetch_ = VK_NULL_HANDLE;
};

} // namespace

std::unique_ptr<Api> make_api(const Task& task) { return std::make_unique<Vulkan>(task); }
