#pragma once

#include "harness/device.h"

#include <CL/cl_ext_weft.h>

namespace weft::test {

struct Extensions {
#define WEFT_DECLARE(name) name##_t *name; // NOLINT(bugprone-macro-parentheses)
  CL_WEFT_EXTENSION_FUNCTIONS(WEFT_DECLARE)
#undef WEFT_DECLARE
};

const Extensions &extensions();

/// Throws a `cl::Error` for a failure.
void check(cl_int code);

using SyncPoints = std::vector<cl_sync_point_khr>;

/// Where a command goes in a command buffer.
struct Place {
  SyncPoints waits;
  cl_command_queue queue = nullptr;
};

class CommandBuffer {
public:
  struct Launch {
    cl_sync_point_khr point;
    cl_mutable_command_khr command;
  };

  explicit CommandBuffer(const std::vector<cl::CommandQueue> &queues, cl_bitfield flags = 0);

  cl_command_buffer_khr operator()() const { return handle_.get(); }

  /// Calls a recording function, with `arguments` as those in the middle.
  template <class Function, class... Arguments>
  cl_sync_point_khr record(Function *function, const Place &place, Arguments... arguments) const {
    cl_sync_point_khr point = 0;
    check(function(handle_.get(), place.queue, nullptr, arguments..., place.waits.size(),
                   place.waits.empty() ? nullptr : place.waits.data(), &point, nullptr));
    return point;
  }

  cl_sync_point_khr barrier(const Place &place = {}) const;
  cl_sync_point_khr fill(const cl::Buffer &buffer, int value, size_t offset, size_t size,
                         const Place &place = {}) const;
  cl_sync_point_khr copy(const cl::Buffer &source, const cl::Buffer &target, size_t from, size_t to, size_t size,
                         const Place &place = {}) const;
  Launch launch(const cl::Kernel &kernel, size_t items, const Place &place = {},
                const cl_properties *properties = nullptr) const;

  void finalize() const;
  cl::Event enqueue(const std::vector<cl::Event> &waits = {}, const std::vector<cl::CommandQueue> &queues = {}) const;

  void update(const std::vector<cl_mutable_dispatch_config_weft> &changes) const;
  template <class Value> void setArgument(cl_mutable_command_khr command, cl_uint index, const Value &value) const {
    cl_mutable_dispatch_value_weft argument{index, sizeof(Value), static_cast<const void *>(&value)};
    update({{.command = command, .num_args = 1, .arg_list = &argument}});
  }

  /// Replaces `command`, if given, with its copy.
  CommandBuffer remap(const std::vector<cl::CommandQueue> &queues, cl_mutable_command_khr *command = nullptr,
                      bool isAutomatic = false) const;
  cl_uint state() const;

private:
  explicit CommandBuffer(cl_command_buffer_khr handle);

  std::shared_ptr<_cl_command_buffer_khr> handle_;
};

} // namespace weft::test
