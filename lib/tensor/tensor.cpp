// What a tensor says about itself, and the host's access to its elements.
#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

TensorState &Tensor::state() const {
  require(defined(), "an operation was given an undefined tensor");
  return *state_;
}

Device Tensor::device() const { return Device(viewOf(*this).storage->device().index); }
DType Tensor::dtype() const { return viewOf(*this).dtype; }
const Shape &Tensor::sizes() const { return viewOf(*this).layout.sizes; }
const Shape &Tensor::strides() const { return viewOf(*this).layout.strides; }
int64_t Tensor::numel() const { return countOf(sizes()); }
int64_t Tensor::storage_offset() const { return viewOf(*this).layout.offset; }
bool Tensor::is_pinned() const { return viewOf(*this).storage->isPinned; }
bool Tensor::is_alias_of(const Tensor &other) const { return viewOf(*this).storage == viewOf(other).storage; }
std::vector<std::string> Tensor::names() const {
  return state().names.empty() ? std::vector<std::string>(dim()) : state().names;
}

int64_t Tensor::size(int64_t dim) const {
  require(this->dim() > 0, "size: {} has no dimensions", *this);
  return sizes()[wrapDim(dim, sizes().size(), "size")];
}

bool Tensor::is_contiguous(MemoryFormat format) const {
  return (format == MemoryFormat::Contiguous || dim() >= 3) &&
         viewOf(*this).layout.hasStrides(denseStrides(sizes(), format));
}

void Tensor::read(DType dtype, void *elements, int64_t count) const {
  require(count == numel(), "cannot read {} as {} elements", *this, count);
  if (count == 0) return;
  std::unique_lock lock(engineMutex());
  cl_command_queue queue = currentStream(device().state())->queueFor("reading a tensor");
  // It is computed below in any case, so fusing it into the conversion would compute it twice.
  blockOf(*this);
  Tensor source = detach().to(dtype).contiguous();
  cl_mem buffer = blockOf(source)->buffer.get();
  // The caller may take it that the stream is done.
  computeDeferred(*currentStream(device().state()));
  lock.unlock();
  size_t size = element_size(dtype);
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, source.storage_offset() * size, count * size, elements, 0, nullptr,
                            nullptr),
        "reading a tensor");
}

std::shared_ptr<void> Tensor::map_to_host(DType dtype, size_t rank, bool writes) const {
  require(dtype == this->dtype() && rank == sizes().size(), "accessor: {} does not have {} dimensions of {}", *this,
          rank, dtype);
  if (numel() == 0) return nullptr;
  std::unique_lock lock(engineMutex());
  const auto &[storage, type, layout] = viewOf(*this);
  std::shared_ptr<StreamState> stream = currentStream(storage->device());
  cl_command_queue queue = stream->queueFor("an accessor");
  std::shared_ptr<Block> block = writes ? storage->forWriting() : storage->forReading();
  computeDeferred(*stream);
  lock.unlock();
  cl_int code = CL_SUCCESS;
  size_t size = element_size(dtype);
  void *elements =
      clEnqueueMapBuffer(queue, block->buffer.get(), CL_TRUE, CL_MAP_READ | (writes ? CL_MAP_WRITE : 0),
                         layout.offset * size, (layout.end() - layout.offset) * size, 0, nullptr, nullptr, &code);
  check(code, "mapping a tensor");
  return {elements, [stream, block](void *mapped) {
            clEnqueueUnmapMemObject(stream->queue.get(), block->buffer.get(), mapped, 0, nullptr, nullptr);
          }};
}

void Tensor::record_stream(const Stream &stream) const {
  require(stream.device() == device(), "record_stream: {} is not on the stream's device, {}", *this,
          stream.device().index());
  EngineLock lock(engineMutex());
  auto &others = blockOf(*this)->otherStreams;
  if (std::ranges::count(others, stream.state()) == 0) others.push_back(stream.state());
}

void detail::requireFits(const char *name, Scalar value, DType dtype) {
  if (value.dtype() != DType::Int64 || dtype == DType::Bool || dtype >= DType::Float16 || element_size(dtype) == 8)
    return;
  int64_t span = int64_t{1} << 8 * element_size(dtype), least = dtype >= DType::Int8 ? -span / 2 : 0;
  require(value.to_integer() >= least && value.to_integer() < least + span, "{}: {} does not fit {}", name,
          value.to_integer(), dtype);
}

void detail::requireSameDevice(const char *name, const Tensor &first, const Tensor &second) {
  require(&viewOf(first).storage->device() == &viewOf(second).storage->device(),
          "{}: {} and {} are on different devices", name, first, second);
}

void detail::requireAlike(const char *name, const Tensor &first, const Tensor &second) {
  requireSameDevice(name, first, second);
  require(first.dtype() == second.dtype(), "{}: {} and {} differ in dtype", name, first, second);
}

} // namespace weft::tensor
