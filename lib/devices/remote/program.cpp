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

Program::Program(Session &session, const Module &module, bool needsSource)
    : session_(session), id_(session.newId()),
      loaded_(
          session.ask<Loaded>(Load{id_, module.kernels}, needsSource ? sourcesOf(module) : encodeBinary({module}))) {
  require(loaded_.kernels.size() == module.kernels.size(), CL_OUT_OF_RESOURCES, "the server describes other kernels");
  for (uint32_t index = 0; index < loaded_.kernels.size(); ++index) code_.push_back({{}, id_, index});
}

} // namespace weft::remote
