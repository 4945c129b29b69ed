// What a tensor says about itself, and the host's access to its elements.
#include "tensor/engine/user_memory.h"
#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

thread_local uint64_t hostReads = 0;

const View &definedView(const char *name, const Tensor &tensor) {
  requireDefined(name, tensor);
  return viewOf(tensor);
}

/// The caller's mapping of a view. It owns the unmapping.
std::shared_ptr<void> mapElements(const View &view, const std::shared_ptr<StreamState> &stream,
                                  const std::shared_ptr<Block> &block, bool writes) {
  auto [begin, end] = view.range();
  stream->await();
  cl_int code = CL_SUCCESS;
  void *elements =
      clEnqueueMapBuffer(stream->queue.get(), block->buffer.get(), CL_TRUE, CL_MAP_READ | (writes ? CL_MAP_WRITE : 0),
                         begin, end - begin, 0, nullptr, nullptr, &code);
  check(code, "mapping a tensor");
  EngineLock lock(engineMutex());
  unsigned &maps = writes ? view.storage->writingMaps : view.storage->readingMaps;
  const unsigned copies = !stream->device.sharesHostMemory;
  maps += copies;
  return {elements, [stream, block, &maps, copies, loan = lend(view.storage)](void *mapped) {
            EngineLock lock(engineMutex());
            clEnqueueUnmapMemObject(stream->queue.get(), block->buffer.get(), mapped, 0, nullptr, nullptr);
            maps -= copies;
          }};
}

} // namespace

uint64_t detail::hostReadCount() { return hostReads; }

void detail::requireDefined(const char *name, const Tensor &operand) {
  require(operand.defined(), "{}: it was given an undefined tensor", name);
}

void detail::requireDefined(const char *name, const Operand &operand) {
  if (const auto *tensor = std::get_if<Tensor>(&operand.value)) requireDefined(name, *tensor);
}

TensorState &Tensor::state() const {
  require(defined(), "an operation was given an undefined tensor");
  return *state_;
}

Device Tensor::device() const { return Device(definedView("device", *this).storage->device().index); }
DType Tensor::dtype() const { return definedView("dtype", *this).dtype; }
const Shape &Tensor::sizes() const { return definedView("sizes", *this).layout.sizes; }
const Shape &Tensor::strides() const { return definedView("strides", *this).layout.strides; }
int64_t Tensor::dim() const { return std::ssize(definedView("dim", *this).layout.sizes); }
int64_t Tensor::numel() const { return countOf(definedView("numel", *this).layout.sizes); }
int64_t Tensor::storage_offset() const { return definedView("storage_offset", *this).layout.offset; }
bool Tensor::is_pinned() const { return definedView("is_pinned", *this).storage->isPinned; }
bool Tensor::is_alias_of(const Tensor &other) const {
  return definedView("is_alias_of", *this).storage == definedView("is_alias_of", other).storage;
}
std::vector<std::string> Tensor::names() const {
  requireDefined("names", *this);
  return state().names.empty() ? std::vector<std::string>(dim()) : state().names;
}

int64_t Tensor::size(int64_t dim) const {
  requireDefined("size", *this);
  require(this->dim() > 0, "size: {} has no dimensions", *this);
  return sizes()[wrapDim(dim, sizes().size(), "size")];
}

bool Tensor::is_contiguous(MemoryFormat format) const {
  requireDefined("is_contiguous", *this);
  return (format == MemoryFormat::Contiguous || dim() >= 3) &&
         viewOf(*this).layout.hasStrides(denseStrides(sizes(), format));
}

int64_t Tensor::count_for(const char *operation, bool is_single) const {
  requireDefined(operation, *this);
  require(!is_single || numel() == 1, "{}: {} does not have exactly one element", operation, *this);
  return numel();
}

void Tensor::read(DType dtype, void *elements, int64_t count) const {
  require(count == count_for("read"), "read: {} does not have {} elements", *this, count);
  if (count == 0) return;
  ++hostReads;
  EngineLock lock(engineMutex());
  StreamState &stream = *currentStream(device().state());
  cl_command_queue queue = stream.queueFor("reading a tensor");
  // It is computed below in any case, so fusing it into the conversion would compute it twice.
  viewOf(*this).storage->materialize();
  Tensor source = detach().to(dtype).contiguous();
  cl_mem buffer = blockOf(source)->buffer.get();
  // The caller may take it that the stream is done.
  computeDeferred(stream);
  FaultReports faults = collectFaults(stream);
  lock.unlock();
  stream.await();
  size_t size = element_size(dtype);
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, source.storage_offset() * size, count * size, elements, 0, nullptr,
                            nullptr),
        "reading a tensor");
  throwFault(faults);
}

std::shared_ptr<void> Tensor::map_to_host(DType dtype, size_t rank, bool writes) const {
  requireDefined("accessor", *this);
  require(dtype == this->dtype() && rank == sizes().size(), "accessor: {} does not have {} dimensions of {}", *this,
          rank, dtype);
  if (numel() == 0) return nullptr;
  ++hostReads;
  EngineLock lock(engineMutex());
  const View &view = viewOf(*this);
  std::shared_ptr<StreamState> stream = currentStream(view.storage->device());
  stream->queueFor("an accessor");
  std::shared_ptr<Block> block = writes ? view.storage->prepareWrite() : view.storage->materialize();
  computeDeferred(*stream);
  FaultReports faults = collectFaults(*stream);
  lock.unlock();
  if (block->host) {
    waitFor(*stream);
    return {block, block->host + view.range().begin};
  }
  std::shared_ptr<void> mapping = mapElements(view, stream, block, writes);
  throwFault(faults);
  return mapping;
}

void Tensor::record_stream(const Stream &stream) const {
  requireDefined("record_stream", *this);
  require(stream.device() == device(), "record_stream: {} is not on the stream's device, {}", *this,
          stream.device().index());
  EngineLock lock(engineMutex());
  auto &others = viewOf(*this).storage->materialize()->otherStreams;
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
  requireDefined(name, first, second);
  require(&viewOf(first).storage->device() == &viewOf(second).storage->device(),
          "{}: {} and {} are on different devices", name, first, second);
}

void detail::requireAlike(const char *name, const Tensor &first, const Tensor &second) {
  requireSameDevice(name, first, second);
  require<DTypeError>(first.dtype() == second.dtype(), "{}: {} and {} differ in dtype", name, first, second);
}

} // namespace weft::tensor
