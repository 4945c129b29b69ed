// The questions that the library asks weftc, and its answers.
#pragma once

#include "binary/kernel_code.h"
#include "binary/module.h"

#include <functional>
#include <optional>
#include <variant>

namespace weft {

struct EmbeddedHeader {
  std::string name;
  std::string source;
};

/// What a device offers to OpenCL C.
struct Language {
  std::vector<std::string> features; ///< Extension names and `__opencl_c_*` feature names; each becomes a macro.
  uint32_t version = 300;            ///< The value of __OPENCL_VERSION__.
};

/// What a module is to be good for besides running.
enum class Inspection : uint8_t { None, Report, Checks };

struct CompileRequest {
  std::string source;
  std::string options;   ///< As the application wrote them; weftc parses them.
  std::string directory; ///< The application's working directory: searched for headers, and the base of `-I` paths.
  std::vector<EmbeddedHeader> headers;
  Language language;
  ModuleKind kind = ModuleKind::Executable; ///< Object for clCompileProgram.
  bool keepsSource = false;                 ///< The module is to hold what a `SourceRequest` asks for.
  Inspection inspection = Inspection::None;
  std::string sourcePath; ///< Where a debugger can find the source, if the options have -g.
};

/// One of a SPIR-V module's.
struct SpecializationConstant {
  uint32_t id;
  uint32_t size;                 ///< In bytes; 1 for a boolean.
  std::optional<uint64_t> value; ///< In place of the module's default.
};

/// Asks whether the bytes can be read as SPIR-V, and for the specialisation constants.
struct InspectRequest {
  Bytes spirv;
};

struct ImportRequest {
  Bytes spirv;
  std::vector<SpecializationConstant> constants;
  std::string options;
  Language language;
  std::string translator; ///< See `findTranslator`.
  ModuleKind kind = ModuleKind::Executable;
};

struct LinkRequest {
  std::vector<Bytes> inputs; ///< Bitcode of objects and libraries.
  std::string options;       ///< `-create-library` among them gives a library.
};

/// The value that an integer argument has in every launch of the code.
struct GenerateRequest {
  Bytes bitcode; ///< Of an executable, or for SPIR-V of an object.
  std::string kernel;
  Target target;
  Specialization specialization;
  std::vector<FixedArgument> fixedArguments; ///< For the CPU's second tier.
};

struct SourceRequest {
  Bytes bitcode;
};

/// What another vendor's driver needs to compile one object. It includes no file.
struct SourceUnit {
  std::string text, options;
};

/// A file that a compilation read, or looked for and did not find.
struct Dependency {
  std::string path;                  ///< Relative to `CompileRequest::directory` unless absolute.
  std::optional<std::string> digest; ///< `digest` of its contents; none if there was no such file.
};

enum class Outcome : uint8_t { Success, InvalidOptions, Failure };

struct Reply {
  Outcome outcome = Outcome::Failure;
  std::string log;
  Module module;   ///< Answers a compile, import or link request.
  KernelCode code; ///< Answers a generate request.
  std::vector<SourceUnit> sources;
  std::vector<SpecializationConstant> constants;
  std::vector<Dependency> dependencies;
  bool repeatable = true; ///< False if the source used __DATE__ or __TIME__, so that the reply must not be cached.
  bool needsSourceFile = false; ///< The module names `CompileRequest::sourcePath`.
};

using Request =
    std::variant<CompileRequest, InspectRequest, ImportRequest, LinkRequest, GenerateRequest, SourceRequest>;

/// weftc's side: answers requests from `socket` until the other end closes it.
void serveRequests(int socket, const std::function<Reply(const Request &)> &answer);

} // namespace weft
