#pragma once

#include "binary/compiler_protocol.h"

#include <llvm/Support/VirtualFileSystem.h>

namespace weftc {

inline constexpr const char *sourcePath = "<source>";
inline constexpr const char *languageHeaderPath = "/<weft>/opencl-c-base.h";

/// The files that Clang sees: the request's source and headers, over the disk as seen from the request's directory.
/// Each look at the disk is added to `dependencies`. Both arguments must outlive the result.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> sourceFiles(const weft::CompileRequest &request,
                                                            std::vector<weft::Dependency> &dependencies);

} // namespace weftc
