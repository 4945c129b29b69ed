#pragma once

#include "devices/remote/session.h"

namespace weft::remote {

/// Built on the server before the constructor returns, which throws if that fails.
class Program final : public driver::Program, public driver::SubGroupQueries {
public:
  Program(Session &session, const Module &module);
  ~Program() override { session_.release(id_); }

  const driver::Code &prepare(size_t kernel, driver::Launch &) override { return code_[kernel]; }
  driver::KernelShape shape(size_t kernel) const override { return loaded_.kernels[kernel]; }
  std::vector<StoredCode> storedCode() const override { return {}; }
  std::string log() const override { return loaded_.log; }
  std::vector<size_t> answer(const driver::SubGroupQuery &query) override;

private:
  Session &session_;
  const Id id_;
  Loaded loaded_;
  std::vector<Code> code_;
};

} // namespace weft::remote
