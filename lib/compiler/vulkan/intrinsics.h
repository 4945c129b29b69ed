#pragma once

namespace llvm {
class Function;
}

namespace weftc {

/// Turns LLVM's intrinsics into arithmetic and `ShaderOperation`s. Signed remainders go too, since Vulkan defines them
/// only for positive operands. Other calls stay, for the writer to refuse.
void expandIntrinsics(llvm::Function &entry);

} // namespace weftc
