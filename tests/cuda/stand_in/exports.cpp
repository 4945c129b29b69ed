// A stand-in for libcuda.so.1 that interprets PTX, for tests. These variables shape it:
//
//   STAND_IN_GPUS            how many GPUs it has: 2
//   STAND_IN_CAPABILITY      their compute capability, as in sm_75: 75
//   STAND_IN_DRIVER_VERSION  as cuDriverGetVersion gives it: 13000
//   STAND_IN_POOLS           whether they have memory pools: 1
//   STAND_IN_PEERS           whether they can reach each other's memory: 1
//   STAND_IN_FAIL_<symbol>   a code that the function of that name fails with, for as long as the variable is set
#include "cuda/stand_in/driver.h"

#include <mutex>

namespace stand_in {
namespace {

std::mutex &lock() {
  static std::mutex &mutex = *new std::mutex;
  return mutex;
}

/// By the names of their variables.
std::map<std::string, size_t> &calls() {
  static auto &counts = *new std::map<std::string, size_t>;
  return counts;
}

template <auto function, const char *variable> struct Entry;
template <class... Arguments, void (*function)(Arguments...), const char *variable> struct Entry<function, variable> {
  static Result call(Arguments... arguments) {
    std::lock_guard guard(lock());
    ++calls()[variable];
    try {
      if (int code = setting(variable, 0)) return Result(code);
      function(arguments...);
      return Result::Success;
    } catch (const Failure &failure) {
      return failure.result;
    }
  }
};

} // namespace

int setting(const char *name, int fallback) {
  const char *value = std::getenv(name);
  return value ? std::stoi(value) : fallback;
}

// The parameters in the list have no names, so each symbol is bound to its `Entry` by the dynamic linker.
#define WEFT_EXPORT(member, symbol, parameters)                                                                        \
  constexpr char member##Variable[] = "STAND_IN_FAIL_" #symbol;                                                        \
  extern "C" auto member##Resolver() -> decltype(Api::member) { return Entry<member, member##Variable>::call; }        \
  extern "C" [[gnu::visibility("default"), gnu::ifunc(#member "Resolver")]] Result symbol parameters;
WEFT_CUDA_FUNCTIONS(WEFT_EXPORT) // NOLINT(readability-identifier-naming)
#undef WEFT_EXPORT

/// For tests of leaks: bytes of memory, and objects of every kind.
extern "C" [[gnu::visibility("default")]] size_t standInResources() {
  std::lock_guard guard(lock());
  return memory().usedBy(0) + Handles<CUstream_st>::count() + Handles<CUevent_st>::count() +
         Handles<CUmod_st>::count() + Handles<CUgraph_st>::count() + Handles<CUgraphExec_st>::count() +
         Handles<Texture>::count() + Handles<Surface>::count() + Handles<CUarray_st>::count();
}

/// How often a function has been called.
extern "C" [[gnu::visibility("default")]] size_t standInCalls(const char *symbol) {
  std::lock_guard guard(lock());
  return calls()[std::string("STAND_IN_FAIL_") + symbol];
}

/// For tests of what is moved: the bytes that all copies have asked for.
extern "C" [[gnu::visibility("default")]] size_t standInCopiedBytes() {
  std::lock_guard guard(lock());
  return copiedBytes;
}

} // namespace stand_in
