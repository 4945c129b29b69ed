// What the stand-in keeps between calls. One lock guards it all.
#pragma once

#include "cuda/stand_in/ptx.h"

#include <chrono>
#include <memory>
#include <optional>
#include <set>

// NOLINTBEGIN(readability-identifier-naming): CUDA's names.
struct CUctx_st {
  int gpu = 0;
  unsigned capability = 0;
  bool isRetained = false;
  /// After a fault, every call in the context gives it.
  weft::cuda::Result fault = weft::cuda::Result::Success;
};

struct CUgraph_st {
  struct Node {
    std::function<void()> command;
    std::set<size_t> waits;
  };

  CUctx_st *context;
  std::vector<Node> nodes;
  bool isCapturing = false;
};

struct CUgraphExec_st {
  CUctx_st *context;
  std::shared_ptr<const CUgraph_st> graph;
};

/// Where a stream or an event stands in a graph that is being captured.
struct CapturePoint {
  std::shared_ptr<CUgraph_st> graph;
  std::set<size_t> nodes; ///< Those that the next one follows.

  explicit operator bool() const { return graph && graph->isCapturing; }
};

/// Nothing in it runs before somebody waits for it, which is the latest that CUDA allows.
struct CUstream_st {
  CUctx_st *context;
  std::deque<std::function<void()>> pending;
  uint64_t finished = 0;
  CapturePoint capture;

  /// To the graph, if the stream is being captured.
  void add(std::function<void()> command);
  /// Runs commands until so many have finished, in all.
  void advanceTo(uint64_t count);
  void drain() { advanceTo(finished + pending.size()); }
};

struct CUevent_st {
  /// A place in a stream.
  struct Record {
    std::shared_ptr<CUstream_st> stream;
    uint64_t position;
    std::optional<std::chrono::steady_clock::time_point> time; ///< Once it is reached.
    bool wasQueried = false;
  };

  CUctx_st *context;
  bool isTimed;
  std::shared_ptr<Record> latest;
  CapturePoint capture;
};

struct CUfunc_st {
  CUctx_st *context;
  const stand_in::Function *code;
  unsigned maxThreads;
  unsigned maxSharedBytes = 48 << 10;
};

struct CUmod_st {
  CUctx_st *context;
  stand_in::Module code;
  unsigned maxThreads = 0;
  std::vector<CUfunc_st *> functions;
};

struct CUarray_st {
  CUctx_st *context;
  weft::cuda::ArrayShape shape;
  std::vector<std::byte> bytes;

  /// `offset` counts bytes.
  std::byte *reach(size_t offset, size_t row, size_t slice, size_t size);
};

struct CUmemPoolHandle_st {
  int gpu;
  std::set<int> peers;
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {

inline constexpr unsigned maxPitch = 1 << 20;
constexpr unsigned maxSharedBytes(unsigned capability) { return (capability == 90 ? 227 : 99) << 10; }

struct Texture {
  CUctx_st *context;
  weft::cuda::TextureRows rows;
  weft::cuda::TextureSampling sampling;
};
inline constexpr unsigned textureAlignment = 512, texturePitchAlignment = 32, maxTextureSide = 8192,
                          maxVolumeSide = 1024;

struct Surface {
  CUctx_st *context;
  CUarray_st *array;
};

size_t channelBytes(weft::cuda::ChannelFormat format);

/// A number from the environment. See exports.cpp.
int setting(const char *name, int fallback);

Memory &memory();

inline size_t copiedBytes = 0;

/// Throws the context's fault, if it has had one.
CUctx_st &currentContext();

/// The objects of one kind that have not been destroyed.
template <class Object> class Handles {
public:
  static Object *add(Object object) {
    auto owner = std::make_shared<Object>(std::move(object));
    return all().emplace(owner.get(), owner).first->first;
  }
  static const std::shared_ptr<Object> &find(Object *handle) {
    rule(all().contains(handle), "a handle is that of a live object");
    rule(handle->context == &currentContext(), "an object is used in its own context");
    return all().at(handle);
  }
  static void remove(Object *handle) { all().erase(find(handle).get()); }
  static size_t count() { return all().size(); }

private:
  static auto &all() {
    static auto &objects = *new std::map<Object *, std::shared_ptr<Object>>;
    return objects;
  }
};

/// The functions of the API. They throw in place of returning an error.
#define WEFT_DECLARE(member, symbol, parameters) void member parameters;
using namespace weft::cuda;
WEFT_CUDA_FUNCTIONS(WEFT_DECLARE)
#undef WEFT_DECLARE

} // namespace stand_in
