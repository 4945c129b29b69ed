#pragma once

#include "weftd/memory.h"

namespace weftd {

/// What one operation comes to on the device: a command, or for a replay several that run in order.
struct Commands {
  struct Step {
    driver::Command command;
    driver::Program *program = nullptr; ///< For a launch, which it has yet to prepare.
    size_t kernel = 0;
  };

  std::vector<Step> steps;
  Kept kept;
  Bytes bytes; ///< What it writes to the device, or reads from it.
  bool prints = false;
  double expectedNanoseconds = 0;
  /// For a launch or a replay: the nanoseconds that each of its items took last time, or zero.
  std::shared_ptr<double> pace;
  double items = 0;
};

struct Program {
  /// Builds it, which may take long. Any thread may call this.
  Program(driver::Device &device, const Bytes &binary);

  std::shared_ptr<const weft::Module> module;
  Ref<driver::Program> executable;
  Loaded loaded;
  std::vector<double> paces; ///< For each kernel. See `Commands`.
};

/// A session's memory, images, programs and command buffers. It turns the protocol's operations on them into commands
/// of the driver.
class Objects {
public:
  Objects(driver::Device &device, uint64_t memoryLimit);

  /// As the client is told them.
  driver::Capabilities capabilities() const;

  Memory &memory() { return memory_; }
  void add(const CreateImage &request) { images_.try_emplace(request.id, std::make_shared<Image>(request)); }
  void add(Plan plan) { plans_[plan.id].operations = std::move(plan.operations); }
  void add(Id id, std::shared_ptr<Program> program) { programs_[id] = std::move(program); }
  /// Ignores what it does not know.
  void release(Id id);

  std::vector<size_t> answer(const AskSubGroups &request);
  void translate(const Operation &operation, Commands &commands);

private:
  /// Its view is made at its first use.
  struct Image {
    CreateImage request;
    Kept pixels;
    std::unique_ptr<driver::Image> view;
  };

  struct StoredPlan {
    std::vector<Operation> operations;
    std::shared_ptr<double> pace = std::make_shared<double>();
  };

  static void append(const operation::Mark &, Commands &commands) { commands.steps.emplace_back(); }
  void append(const operation::Read &read, Commands &commands);
  void append(const operation::Write &write, Commands &commands);
  void append(const operation::Copy &copy, Commands &commands);
  void append(const operation::Fill &fill, Commands &commands);
  void append(const operation::Launch &given, Commands &commands);
  void append(const operation::Replay &replay, Commands &commands);
  void append(const operation::Forward &forward, Commands &commands) {
    append(operation::Read{forward.source}, commands);
  }

  /// Puts the device's own value in place of the client's.
  void bind(const weft::ArgumentInfo &argument, uint64_t size, driver::Launch &launch, Kept &kept);

  driver::Device &device_;
  const uint64_t memoryLimit_;
  Memory memory_;
  std::map<Id, std::shared_ptr<Image>> images_;
  std::map<Id, std::shared_ptr<Program>> programs_;
  std::map<Id, StoredPlan> plans_;
};

} // namespace weftd
