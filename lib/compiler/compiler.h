// The compiler's whole interface. It includes nothing of LLVM.
#pragma once

#include "binary/compiler_protocol.h"

#include <string_view>

namespace weftc {

/// What `KernelCode::image` holds in the reply to a generate request. For CUDA, the first two are PTX.
/// For SPIR-V, the first is the binary form. Only the CPU has a report.
enum class CodeFormat { SharedObject, Assembly, Ir, Report };

/// Never throws: a failure is in the reply.
weft::Reply answer(const weft::Request &request, CodeFormat format = CodeFormat::SharedObject);

/// The floats in a vector register of the CPU with this name. Throws if there is none such.
uint32_t lanesOf(const std::string &cpu);

/// Runs one of the compiler's passes on each function of textual IR, and returns the new text. For testing passes one
/// at a time. Throws for an unknown pass or malformed IR.
std::string runPass(std::string_view pass, std::string_view ir);

} // namespace weftc
