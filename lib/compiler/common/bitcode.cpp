#include "compiler/common/bitcode.h"

#include "compiler/common/compile_error.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

namespace weftc {
namespace {

void linkNeeded(Module &module, std::unique_ptr<Module> source) {
  // Every module lays out OpenCL's types alike, whatever target it names.
  source->setTargetTriple(module.getTargetTriple());
  source->setDataLayout(module.getDataLayout());
  if (Linker::linkModules(module, std::move(source), Linker::LinkOnlyNeeded)) throw CompileError("linking failed");
}

} // namespace

std::string writeBitcode(const Module &module) {
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  return bitcode;
}

std::unique_ptr<Module> readBitcode(StringRef bitcode, LLVMContext &context) {
  return orThrow(parseBitcodeFile(MemoryBufferRef(bitcode, "bitcode"), context));
}

std::unique_ptr<Module> readLazily(StringRef bitcode, LLVMContext &context) {
  return orThrow(getLazyBitcodeModule(MemoryBufferRef(bitcode, "bitcode"), context));
}

void linkNeeded(Module &module, StringRef bitcode) { linkNeeded(module, readLazily(bitcode, module.getContext())); }

std::unique_ptr<Module> extractKernel(StringRef bitcode, StringRef name, LLVMContext &context) {
  std::unique_ptr<Module> program = readLazily(bitcode, context);
  Function *kernel = program->getFunction(name);
  if (!kernel || kernel->getCallingConv() != CallingConv::SPIR_KERNEL)
    throw CompileError("the program has no kernel '" + name + "'");
  auto module = std::make_unique<Module>(name, context);
  module->setTargetTriple(program->getTargetTriple());
  module->setDataLayout(program->getDataLayout());
  module->getOrInsertFunction(name, kernel->getFunctionType());
  linkNeeded(*module, std::move(program));
  return module;
}

} // namespace weftc
