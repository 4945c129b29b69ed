#pragma once

#include "devices/cuda/gpu.h"
#include "devices/image_layout.h"

#include <map>

namespace weft::cuda {

/// A copy of a 3-D image in a CUDA array, since the texture units filter a volume in no other memory. Kernels that
/// write the image write the array too, through a surface. After a copy or a fill, the slices that it touched are
/// copied again. Any thread may call any method.
class Mirror {
public:
  Mirror(Gpu &gpu, const TextureRows &rows, const driver::ImageLayout &layout);
  ~Mirror();

  ArrayHandle array() const { return array_.get(); }
  SurfaceHandle surface() const { return surface_.get(); }

  /// Enqueues the copy of what the stream has not yet seen. The GPU's context must be current.
  void refresh(StreamHandle stream);
  /// For a graph, which cannot know what will have changed.
  void copyAll(StreamHandle stream) const { copy({0, layout_.size[2]}, stream); }

  /// Says that a command which has been issued writes these addresses, on any GPU.
  static void invalidate(Interval addresses);

private:
  void copy(Interval slices, StreamHandle stream) const;

  const Address pixels_;
  const driver::ImageLayout layout_;
  const OwnedArray array_;
  const OwnedSurface surface_;
  /// Each stream copies for itself, so that none waits for another. One that is absent lacks all slices.
  std::map<StreamHandle, Interval> staleSlices_;
};

} // namespace weft::cuda
