// An elementwise operation launches nothing: its result's storage holds an expression. The kernel that first needs the
// values takes the expression in, or has it computed. Writing to a storage first computes all that still reads it.
#pragma once

#include "tensor/engine/layout.h"
#include "tensor/engine/runtime.h"

namespace weft::tensor::detail {

struct ByteRange {
  size_t begin = 0, end = 0;
};

struct View {
  /// The storage's memory, for a launch on the current stream that uses these elements. Both need the engine's lock,
  /// until the work has been enqueued.
  const std::shared_ptr<Block> &forReading() const;
  const std::shared_ptr<Block> &forWriting() const;
  ByteRange range() const;

  std::shared_ptr<Storage> storage;
  DType dtype;
  Layout layout;
};

struct Producer;

struct Expression {
  struct Input {
    std::variant<View, Scalar> value;
    DType as; ///< What it is converted to first.
  };

  /// OpenCL C in `x`, `y`, `z` and `w`, which are the inputs. Empty for the position of each element in the storage.
  std::string code;
  std::vector<Input> inputs;
  DType dtype;
  Layout layout;                 ///< Dense. The inputs broadcast to its sizes.
  std::string_view helpers = {}; ///< Functions that the code calls.
  std::string_view name = "copy";
  std::shared_ptr<const Producer> producer = {}; ///< If set, it computes the values in place of `code`.
};

struct Storage : std::enable_shared_from_this<Storage> {
  Storage(std::shared_ptr<StreamState> stream, size_t bytes) : stream(std::move(stream)), bytes(bytes) {}
  Storage(const Storage &) = delete;
  ~Storage();

  // These three need the engine's lock.
  /// Computes or allocates it if need be.
  const std::shared_ptr<Block> &materialize();
  /// Also computes all that still reads it, and counts a write.
  const std::shared_ptr<Block> &prepareWrite();
  /// Precedes each launch on a materialised storage, for what graphs and external memory need around it.
  void announceUse(ByteRange range, bool writes);

  /// Gives up the expression, for the caller to compute.
  std::shared_ptr<const Expression> takeExpression();

  DeviceState &device() const { return stream->device; }

  const std::shared_ptr<StreamState> stream; ///< That it was made on.
  size_t bytes;
  std::shared_ptr<Block> block;
  bool isExternal = false; ///< It may change behind the library's back, so nothing that reads it is deferred.
  unsigned loans = 0;      ///< The owners, exports and accessors that make it external.
  unsigned readingMaps = 0, writingMaps = 0; ///< Accessors that hold a copy of a device's own memory.
  bool isPinned = false;
  uint64_t version = 0; ///< Counts the writes.
  std::vector<std::weak_ptr<Storage>> readers;

  // While it is deferred.
  std::shared_ptr<const Expression> expression;
  std::list<Storage *>::iterator amongDeferred;
  unsigned weight = 1;    ///< Taking it in adds at most this many operations and inputs to a kernel.
  bool isUniform = false; ///< It reads no tensor, so that all its elements are the same.
  bool wasFused = false;
};

View allocateView(DeviceState &device, DType dtype, Layout layout);
View defer(DeviceState &device, Expression expression);

/// Computes all that is deferred on the stream and still wanted.
void computeDeferred(StreamState &stream);

/// Evaluates the expression into a view of its sizes, which it may also read.
void assign(const View &target, const Expression &expression);

/// Combines elements over the chosen dimensions, which keep a size of one. `combine` is OpenCL C in `x` and `y`.
View reduce(const View &input, const std::vector<bool> &dims, DType dtype, std::string_view combine, Scalar neutral);

} // namespace weft::tensor::detail
