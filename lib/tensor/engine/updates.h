// On a CPU, `x += y` on a small tensor takes far less time than its launch. So a stream collects such updates, and one
// kernel carries them out in order, before whatever the stream does next.
#pragma once

#include "weft/tensor.h"

#include <array>
#include <memory>
#include <vector>

namespace weft::tensor::detail {

struct Block;
struct Kernel;
struct View;

enum class Arithmetic : uint8_t { Add, Subtract, Multiply, Divide };

class UpdateBatch {
public:
  /// Adds `target op= source`, or `target op= number` if `source` is null. Returns false, and does nothing, unless the
  /// tensors are small and of `Float32`, and their elements lie alike and without gaps.
  static bool add(Arithmetic operation, const View &target, const View *source, float number);

  /// Needs the engine's lock.
  void flush(StreamState &stream);

private:
  /// All of it must fit in the 1,024 bytes of arguments that every device takes.
  static constexpr size_t maxSteps = 40, maxBuffers = 8;

  /// As in the kernel.
  struct Step {
    uint32_t targetStart, sourceStart;
    float number;
    uint16_t count;
    Arithmetic operation;
    uint8_t target, source; ///< Among the buffers. A number's source is `maxBuffers`.
  };

  uint8_t numberOf(const Block &block);

  std::shared_ptr<const Kernel> kernel_;
  std::array<Step, maxSteps> steps_{};
  uint32_t count_ = 0;
  /// They keep only the OpenCL buffers, since a block from a pool would keep this stream.
  std::vector<std::shared_ptr<Block>> buffers_;
};

} // namespace weft::tensor::detail
