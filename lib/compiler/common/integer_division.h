// In OpenCL C an integer division by zero gives an unspecified value, and nothing worse.
#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Before optimising: keeps LLVM from concluding that a divisor is not zero.
void defineDivisionByZero(llvm::Function &function);

/// After optimising: keeps the divide instruction from trapping on any operands, those of idle lanes included.
void guardDivisions(llvm::Function &function);

} // namespace weftc
