// The stored form of each type. Structured bindings make a field that is added to a type but not here an error.
#pragma once

#include "binary/archive.h"
#include "binary/compiler_protocol.h"
#include "binary/program_binary.h"

namespace weft {

// Applications keep these in program binaries. A change needs a new format version, and a reader for the old one.

void serialize(auto &archive, ArgumentInfo &value) {
  auto &[name, typeName, kind, access, isConst, isRestrict, isVolatile, size, offset] = value;
  archive(name, typeName, kind, access, isConst, isRestrict, isVolatile, size, offset);
}

void serialize(auto &archive, KernelInfo &value) {
  auto &[name, attributes, arguments, argumentBytes, requiredLocalSize, requiredSubGroupSize, localBytes, privateBytes,
         needsUniformGroups, observesGroups, prints] = value;
  bool reserved = false;
  archive(name, attributes, arguments, argumentBytes, requiredLocalSize, requiredSubGroupSize, localBytes, privateBytes,
          needsUniformGroups, observesGroups, reserved, prints);
}

void serialize(auto &archive, Module &value) {
  auto &[kind, bitcode, kernels, globalBytes] = value;
  archive(kind, bitcode, kernels, globalBytes);
}

/// Stands for the stored form of the next six types; raise it with any change to them. A program binary's machine
/// code is skipped if it has another number.
inline constexpr uint32_t codeLayout = 11;

void serialize(auto &archive, Specialization &value) {
  auto &[localSize, overlappingArguments, zeroOffset, smallIds, smallBuffers, exceedsCache, manyTinyGroups, fewItems,
         shortAxes, variant, tags, textures] = value;
  archive(localSize, overlappingArguments, zeroOffset, smallIds, smallBuffers, exceedsCache, manyTinyGroups, fewItems,
          shortAxes, variant, tags, textures);
}

void serialize(auto &archive, FixedArgument &value) {
  auto &[index, bits] = value;
  archive(index, bits);
}

void serialize(auto &archive, Texture &value) {
  auto &[image, sampler] = value;
  archive(image, sampler);
}

void serialize(auto &archive, AssemblerOptions &value) {
  auto &[maxRegisters, optimizationLevel, isVerbose] = value;
  archive(maxRegisters, optimizationLevel, isVerbose);
}

void serialize(auto &archive, Shader &value) {
  auto &[pushedWords, constants, relocations, localWordBytes] = value;
  archive(pushedWords, constants, relocations, localWordBytes);
}

void serialize(auto &archive, KernelCode &value) {
  auto &[image, options, assembler, textures, shader, axis, tile, scratchFixed, scratchPerItem, shapingArguments,
         fixedArguments, runnersUp, mayWait, mayLock, enqueues, isChecked, isDebuggable] = value;
  archive(image, options, assembler, textures, shader, axis, tile, scratchFixed, scratchPerItem, shapingArguments,
          fixedArguments, runnersUp, mayWait, mayLock, enqueues, isChecked, isDebuggable);
}

void serialize(auto &archive, StoredCode &value) {
  auto &[identity, kernel, specialization, code] = value;
  archive(identity, kernel, specialization, code);
}

// The rest pass only between the library, its cache and one build of weftc, and may change freely.

void serialize(auto &archive, CpuTarget &value) {
  auto &[name, lanes, checks] = value;
  archive(name, lanes, checks);
}

void serialize(auto &archive, CudaTarget &value) {
  auto &[architecture, ptxVersion] = value;
  archive(architecture, ptxVersion);
}

void serialize(auto &, SpirvTarget &) {}

void serialize(auto &archive, Level0Target &value) {
  auto &[spirvMinorVersion, subGroupSize] = value;
  archive(spirvMinorVersion, subGroupSize);
}

void serialize(auto &archive, VulkanTarget &value) {
  auto &[subgroupSize, keepsSpecialValues, keepsDenormals, roundsToEven, maxPrivateBytes] = value;
  archive(subgroupSize, keepsSpecialValues, keepsDenormals, roundsToEven, maxPrivateBytes);
}

void serialize(auto &archive, EmbeddedHeader &value) {
  auto &[name, source] = value;
  archive(name, source);
}

void serialize(auto &archive, Language &value) {
  auto &[features, version] = value;
  archive(features, version);
}

void serialize(auto &archive, CompileRequest &value) {
  auto &[source, options, directory, headers, language, kind, keepsSource, inspection, sourcePath] = value;
  archive(source, options, directory, headers, language, kind, keepsSource, inspection, sourcePath);
}

void serialize(auto &archive, SpecializationConstant &constant) {
  auto &[id, size, value] = constant;
  archive(id, size, value);
}

void serialize(auto &archive, InspectRequest &value) {
  auto &[spirv] = value;
  archive(spirv);
}

void serialize(auto &archive, ImportRequest &value) {
  auto &[spirv, constants, options, language, translator, kind] = value;
  archive(spirv, constants, options, language, translator, kind);
}

void serialize(auto &archive, LinkRequest &value) {
  auto &[inputs, options] = value;
  archive(inputs, options);
}

void serialize(auto &archive, GenerateRequest &value) {
  auto &[bitcode, kernel, target, specialization, fixedArguments] = value;
  archive(bitcode, kernel, target, specialization, fixedArguments);
}

void serialize(auto &archive, SourceRequest &value) {
  auto &[bitcode] = value;
  archive(bitcode);
}

/// This one also goes to weftd: a change needs a new version of its protocol.
void serialize(auto &archive, SourceUnit &value) {
  auto &[text, options] = value;
  archive(text, options);
}

void serialize(auto &archive, Dependency &value) {
  auto &[path, digest] = value;
  archive(path, digest);
}

void serialize(auto &archive, Reply &value) {
  auto &[outcome, log, module, code, sources, constants, dependencies, repeatable, needsSourceFile] = value;
  archive(outcome, log, module, code, sources, constants, dependencies, repeatable, needsSourceFile);
}

} // namespace weft
