#pragma once

#include "weftd/images.h"
#include "weftd/programs.h"

namespace weftd {

/// A command on its way through the device.
struct Command {
  Steps steps;
  Bytes bytes; ///< What it writes to the device, or reads from it.
  bool prints = false;
  double expectedNanoseconds = 0;
  /// For a launch or a replay: the nanoseconds that each of its items took last time, or zero.
  std::shared_ptr<double> pace;
  double items = 0;
};

/// A session's objects on its device, and the OpenCL calls that each operation comes to.
class Device {
public:
  Device(uint32_t index, uint64_t memoryLimit);

  Description description() const;
  cl::CommandQueue createQueue() const;
  /// In order, a command fails with an unrelated one before it. So Weft's queues are out of order; what a failure does
  /// to a vendor's queue is not specified either way.
  bool hasInOrderQueues() const { return capabilities_.needsSource; }

  Memory &memory() { return memory_; }
  void add(const CreateImage &request) { images_.try_emplace(request.id, request, std::nullopt); }
  void add(Plan plan);
  Loaded load(const Load &request, const Bytes &payload);
  /// Ignores what it does not know.
  void release(Id id);

  void enqueue(const Operation &operation, Command &command);

private:
  struct StoredPlan {
    std::vector<Operation> operations;
    std::shared_ptr<double> pace = std::make_shared<double>();
  };

  void run(const operation::Mark &, Command &command);
  void run(const operation::Read &read, Command &command);
  void run(const operation::Write &write, Command &command);
  void run(const operation::Copy &copy, Command &command);
  void run(const operation::Fill &fill, Command &command);
  void run(const operation::Launch &launch, Command &command);
  void run(const operation::Replay &replay, Command &command);
  void run(const operation::Forward &forward, Command &command) { run(operation::Read{forward.source}, command); }

  template <class Linear, class Rectangular>
  void transfer(Linear *linear, Rectangular *rectangular, const Region &region, Command &command);
  /// Takes its size, if it has one, from the front of `sizes`. Returns the image, if the argument is one.
  Image *setArgument(cl::Kernel &kernel, cl_uint index, const weft::ArgumentInfo &info, std::string_view block,
                     std::span<const uint64_t> &sizes);
  Image &image(Id id);

  const std::vector<cl::Device> all_;
  const cl::Device device_;
  const cl::Context context_;
  weft::driver::Capabilities capabilities_;
  Memory memory_;
  std::map<Id, std::pair<CreateImage, std::optional<Image>>> images_; ///< Each is made at its first use.
  std::map<uint64_t, cl::Sampler> samplers_;
  std::map<Id, Program> programs_;
  std::map<Id, StoredPlan> plans_;
};

} // namespace weftd
