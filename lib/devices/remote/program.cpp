#include "devices/remote/program.h"

namespace weft::remote {

Program::Program(Session &session, const Module &module)
    : session_(session), id_(session.newId()), loaded_(session.ask<Loaded>(Load{id_}, encodeBinary({module}))) {
  require(loaded_.kernels.size() == module.kernels.size(), CL_OUT_OF_RESOURCES, "the server describes other kernels");
  for (uint32_t index = 0; index < loaded_.kernels.size(); ++index) {
    Code &code = code_.emplace_back(Code{{}, id_, index});
    for (const ArgumentInfo &argument : module.kernels[index].arguments)
      if (argument.isBound()) code.bindingOffsets.push_back(argument.offset);
  }
}

std::vector<size_t> Program::answer(const driver::SubGroupQuery &query) {
  return session_.ask<std::vector<size_t>>(AskSubGroups{session_.newId(), id_, query});
}

} // namespace weft::remote
