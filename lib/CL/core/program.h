#pragma once

#include "CL/core/context.h"

namespace weft {

/// A program's state on one device.
struct Build {
  Device *device = nullptr;
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  std::shared_ptr<const Module> module;
  Ref<driver::Program> executable;    ///< Set when an executable module has been built.
  std::vector<BuiltProduct> products; ///< Built-in kernels, each with its own executable. The first is also above.
};

class Program final : public ContextObject {
public:
  static constexpr ObjectKind kind = ObjectKind::Program;

  enum class Origin { Source, Spirv, Binary, Link, BuiltIn };

  /// Keeps a program from being built again. Each kernel has one.
  class Attachment {
  public:
    explicit Attachment(Program &program);
    Attachment(const Attachment &other) : Attachment(*other.program_) {}
    ~Attachment();
    Program &program() const { return *program_; }

  private:
    Ref<Program> program_;
  };

  Program(Context &context, std::string source);
  /// Throws CL_INVALID_VALUE unless the bytes can be read as SPIR-V.
  Program(Context &context, InspectRequest module);
  /// One binary for each device.
  Program(Context &context, const Devices &devices, std::vector<ProgramBinary> binaries);
  Program(Context &context, const Devices &devices, std::vector<Product> products);
  /// An empty program, for `link`.
  Program(Context &context, const Devices &devices);

  Origin origin() const { return origin_; }
  const std::string &source() const { return source_; }
  const Bytes &spirv() const { return spirv_; }
  const Devices &devices() const { return devices_; }
  /// Its built-in kernels, in the order of `Module::kernels`.
  const std::vector<Product> &products() const { return products_; }

  /// For later builds of a program from SPIR-V.
  void setConstant(uint32_t id, size_t size, const void *value);

  // These throw if they cannot begin. Otherwise they give the first device's failure, and the logs say more.
  std::optional<Error> build(const Devices &devices, const std::string &options);
  std::optional<Error> compile(const Devices &devices, const std::string &options,
                               const std::vector<EmbeddedHeader> &headers);
  std::optional<Error> link(std::span<const Ref<Program>> inputs, const std::string &options);

  /// The state now. A sub-device that has not been built for has its parent's.
  Build buildFor(const Device &device) const;
  /// Without their options and logs. Throws if no device has an executable.
  std::vector<Build> executables() const;

  /// Empty if there is none. It stays the same until the next build, so that it fits the size that was reported.
  std::shared_ptr<const Bytes> binaryFor(const Device &device);

private:
  struct Slot {
    Build build;
    std::optional<ProgramBinary> given; ///< What the application supplied; each build starts from it.
    std::shared_ptr<const Bytes> encoded;
  };

  /// The error codes of one way to build.
  struct Codes {
    cl_int invalidOptions;
    cl_int failure;
  };

  Program(Context &context, Origin origin, const Devices &devices, std::string source);
  size_t indexOf(const Device &device) const;
  /// Of the slot that speaks for the device. Needs the lock.
  size_t effectiveIndexOf(const Device &device) const;
  CompileRequest compileRequest(const Device &device, const std::string &options, ModuleKind kind) const;
  Reply import(const Device &device, const std::string &options, ModuleKind kind) const;
  Reply buildProducts(Build &build) const;
  std::optional<Error> run(const Devices &devices, const std::string &options, Codes codes,
                           const std::function<Reply(Build &)> &produce);
  void begin(const Devices &devices, const std::string &options);

  const Origin origin_;
  const std::string source_;
  const Devices devices_;
  std::vector<Product> products_;
  Bytes spirv_;

  mutable std::mutex mutex_;
  std::vector<Slot> slots_; ///< In the order of the devices.
  std::vector<SpecializationConstant> constants_;
  size_t attachments_ = 0;
};

} // namespace weft
