#pragma once

#include "devices/abilities.h"
#include "devices/proxy/steps.h"

namespace weft::proxy {

/// One of the vendor's kernels. The device's streams issue one command at a time, so its arguments need no lock.
class Code final : public driver::Code {
public:
  Code(const Vendor &vendor, Handle<cl_program> program, const KernelInfo &info)
      : vendor_(vendor), program_(std::move(program)), info_(info) {}

  void enqueue(Steps &steps, const driver::Launch &launch) const;

  /// For queries, which any thread may make.
  cl_kernel handle() const { return first_.get(); }

private:
  Handle<cl_kernel> createKernel() const;
  void nameSharedMemory() const;
  cl_sampler samplerFor(uint64_t bits) const;

  const Vendor &vendor_;
  const Handle<cl_program> program_;
  const KernelInfo &info_;
  const Handle<cl_kernel> first_ = createKernel();
  mutable Handle<cl_kernel> kernel_ = first_;
  mutable Vendor::Pointers named_; ///< The shared virtual memory that the driver has been told of.
  mutable std::map<uint64_t, Handle<cl_sampler>> samplers_;
};

/// The vendor's compiler builds it from the source that the module has kept. The constructor throws that compiler's
/// log if it fails.
class Program final : public driver::Program, public driver::SubGroupQueries {
public:
  Program(const Vendor &vendor, const driver::Capabilities &device, std::shared_ptr<const Module> module);

  const driver::Code &prepare(size_t kernel, driver::Launch &) override { return code_[kernel]; }
  driver::KernelShape shape(size_t kernel) const override { return shapes_[kernel]; }
  std::vector<StoredCode> storedCode() const override { return {}; }
  std::string log() const override { return log_; }
  std::vector<size_t> answer(const driver::SubGroupQuery &query) override;

private:
  Handle<cl_program> build(const std::string &macros);
  /// Adds to the log, and throws it for a failure.
  void note(cl_program program, cl_int code);

  const Vendor &vendor_;
  const std::shared_ptr<const Module> module_;
  std::string log_;
  std::vector<Code> code_;
  std::vector<driver::KernelShape> shapes_;
};

} // namespace weft::proxy
