#include "devices/remote/program.h"

#include "binary/compiler_client.h"

namespace weft::remote {
namespace {

Bytes sourcesOf(const Module &module) {
  weft::Reply reply = askCompiler(SourceRequest{module.bitcode});
  require(reply.outcome == Outcome::Success, CL_BUILD_PROGRAM_FAILURE, "{}", reply.log);
  return encode(reply.sources);
}

} // namespace

Program::Program(Session &session, std::shared_ptr<const Module> module, bool needsSource)
    : session_(session), module_(std::move(module)), id_(session.newId()),
      loaded_(session.ask<Loaded>(Load{id_, module_->kernels}, needsSource ? sourcesOf(*module_) : encodeBinary({*module_}))) {
  require(loaded_.kernels.size() == module_->kernels.size(), CL_OUT_OF_RESOURCES, "the server describes other kernels");
  for (const KernelInfo &kernel : module_->kernels) code_.push_back({{}, id_, static_cast<uint32_t>(code_.size()), &kernel});
}

} // namespace weft::remote
