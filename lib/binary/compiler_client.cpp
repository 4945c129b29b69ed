#include "binary/compiler_client.h"

#include "binary/compiler_pool.h"
#include "binary/digest.h"
#include "binary/kernel_cache.h"
#include "binary/serialization.h"
#include "support/clock.h"
#include "support/processor/processor.h"
#include "support/thread.h"
#include "support/trace.h"

#include <fmt/core.h>

namespace weft {
namespace {

std::string identityOf(const CompilerProgram &program, const Target &target) {
  // CPUID is slow in a virtual machine. The string is never destroyed, as threads may come here during exit.
  static const std::string &hostCpu = *new std::string(processor::fingerprint());
  const auto *cpu = std::get_if<CpuTarget>(&target);
  return digest(pack(program.build, target, cpu && cpu->name.empty() ? hostCpu : ""));
}

/// The working directory is left out: it matters only through the dependencies, which each lookup checks. So is the
/// source's path, which lets a cache be moved.
std::string cacheKey(const CompilerProgram &program, Request request) {
  if (auto *compile = std::get_if<CompileRequest>(&request)) compile->directory = compile->sourcePath = "";
  auto *generate = std::get_if<GenerateRequest>(&request);
  return digest(pack(generate ? identityOf(program, generate->target) : program.build, request));
}

Reply compile(const CompilerProgram &program, const Request &request) {
  try {
    return askPool(program, request);
  } catch (const std::runtime_error &error) {
    return {.log = fmt::format("error: {}\n", error.what())};
  }
}

/// For the trace.
struct Step {
  std::string operator()(const CompileRequest &) const { return "compile"; }
  std::string operator()(const InspectRequest &) const { return "inspect SPIR-V"; }
  std::string operator()(const ImportRequest &) const { return "import SPIR-V"; }
  std::string operator()(const LinkRequest &) const { return "link"; }
  std::string operator()(const GenerateRequest &request) const { return "generate " + request.kernel; }
  std::string operator()(const SourceRequest &) const { return "extract source"; }
};

Reply ask(const CompilerProgram &program, const std::optional<KernelCache> &cache, Request request) {
  // Debuggers take a file's last name for the whole.
  constexpr std::string_view sourceName = "source.cl";
  uint64_t start = hostTime();
  auto *source = std::get_if<CompileRequest>(&request);
  if (source && cache) source->sourcePath = cache->pathFor(sourceName, source->source);

  std::string key = cache && !program.build.empty() ? cacheKey(program, request) : "";
  std::optional<Reply> cached = key.empty() ? std::nullopt : cache->find(key, source ? source->directory : "");
  Reply reply = cached ? std::move(*cached) : compile(program, request);
  if (!key.empty() && !cached && reply.outcome == Outcome::Success && reply.repeatable) cache->store(key, reply);

  if (source && cache && reply.needsSourceFile) cache->keepFile(sourceName, source->source);
  if (isTracing)
    trace({"builds",
           std::visit(Step(), request),
           {start, hostTime()},
           {{"from", cached ? "cache" : "weftc"}, {"log", reply.log}}});
  return reply;
}

} // namespace

Reply askCompiler(Request request) { return ask(findCompiler(), KernelCache::fromSettings(), std::move(request)); }

std::future<Reply> askCompilerInBackground(Request request) {
  auto task = std::make_shared<std::packaged_task<Reply()>>(
      std::bind_front(ask, findCompiler(), KernelCache::fromSettings(), std::move(request)));
  std::future<Reply> reply = task->get_future();
  startThread("weft-builder", [task] { (*task)(); });
  return reply;
}

void rememberFastest(const GenerateRequest &first, size_t slot, const KernelCode &code) {
  CompilerProgram program = findCompiler();
  if (auto cache = KernelCache::fromSettings(); cache && !program.build.empty())
    cache->store(digest(pack(cacheKey(program, first), slot)), {.outcome = Outcome::Success, .code = code});
}

std::vector<KernelCode> recallFastest(const GenerateRequest &first) {
  std::vector<KernelCode> found;
  CompilerProgram program = findCompiler();
  auto cache = KernelCache::fromSettings();
  if (!cache || program.build.empty()) return found;
  std::string key = cacheKey(program, first);
  while (std::optional<Reply> reply = cache->find(digest(pack(key, found.size())), ""))
    found.push_back(std::move(reply->code));
  return found;
}

std::string codeIdentity(const Target &target) { return identityOf(findCompiler(), target); }

} // namespace weft
