#include "compiler/frontend/source_files.h"

#include "binary/compiler_limits.h"
#include "binary/digest.h"
#include "compiler/common/compile_error.h"
#include "compiler/common/embedded_files.h"
#include "compiler/frontend/blocks.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/MemoryBuffer.h>

using namespace llvm;

namespace weftc {
namespace {

class RecordedDisk : public vfs::ProxyFileSystem {
public:
  explicit RecordedDisk(std::vector<weft::Dependency> &dependencies)
      : ProxyFileSystem(vfs::createPhysicalFileSystem()), dependencies_(dependencies) {}

  ErrorOr<vfs::Status> status(const Twine &path) override {
    ErrorOr<vfs::Status> found = ProxyFileSystem::status(path);
    if (!found || !found->isDirectory()) record(path);
    if (found) return found;
    // Clang never looks for a header in a missing folder. Told that it exists, Clang does, and the miss is recorded.
    return vfs::Status(path, vfs::getNextVirtualUniqueID(), {}, 0, 0, 0, sys::fs::file_type::directory_file,
                       sys::fs::all_all);
  }

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    record(path);
    if (!isReadable(path)) return std::make_error_code(std::errc::file_too_large);
    return ProxyFileSystem::openFileForRead(path);
  }

private:
  /// A device or a pipe may never end. A missing file is left to fail in its own way.
  bool isReadable(const Twine &path) {
    ErrorOr<vfs::Status> found = ProxyFileSystem::status(path);
    return !found || found->isDirectory() || (found->isRegularFile() && found->getSize() <= weft::maxSourceBytes);
  }

  void record(const Twine &path) {
    if (!seen_.insert(path.str()).second) return;
    weft::Dependency &dependency = dependencies_.emplace_back(weft::Dependency{path.str()});
    if (!isReadable(path)) return;
    if (auto contents = getUnderlyingFS().getBufferForFile(path))
      dependency.digest = weft::digest((*contents)->getBuffer());
  }

  std::vector<weft::Dependency> &dependencies_;
  StringSet<> seen_;
};

} // namespace

IntrusiveRefCntPtr<vfs::FileSystem> sourceFiles(const weft::CompileRequest &request,
                                                std::vector<weft::Dependency> &dependencies) {
  auto memory = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  auto files = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(makeIntrusiveRefCnt<RecordedDisk>(dependencies));
  files->pushOverlay(memory);
  // The application's directory may have been deleted; then no relative path is found, as it would expect.
  if (files->setCurrentWorkingDirectory(request.directory)) std::ignore = files->setCurrentWorkingDirectory("/");

  auto add = [&](StringRef path, StringRef text) {
    if (text.size() > weft::maxSourceBytes)
      throw CompileError(path + " has " + Twine(text.size()) + " bytes, and the limit is " +
                         Twine(weft::maxSourceBytes));
    memory->addFile(path, 0, MemoryBuffer::getMemBuffer(text, path));
  };
  add(sourcePath, request.source);
  static const std::string header = std::string(languageHeader()).append(nullValuesText);
  add(languageHeaderPath, header);
  // Of two headers with one name the first stays, as the specification asks.
  for (const weft::EmbeddedHeader &header : request.headers) add(header.name, header.source);
  return files;
}

} // namespace weftc
