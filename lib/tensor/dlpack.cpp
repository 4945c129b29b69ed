#include "tensor/engine/user_memory.h"
#include "tensor/state.h"
#include "weft/exchange.h"

#include <dlpack/dlpack.h>

namespace weft::tensor {

using namespace detail;

namespace {

/// kDLBool, which came with DLPack 0.8.
constexpr uint8_t boolCode = 6;

DLDataType typeOf(DType dtype) {
  uint8_t code = dtype == DType::Bool       ? boolCode
                 : dtype < DType::Int8      ? kDLUInt
                 : dtype < DType::Float16   ? kDLInt
                 : dtype == DType::BFloat16 ? kDLBfloat
                 : is_complex(dtype)        ? kDLComplex
                                            : kDLFloat;
  return {code, static_cast<uint8_t>(8 * element_size(dtype)), 1};
}

DType typeOf(DLDataType given) {
  for (int index = 0; index <= static_cast<int>(DType::Complex128); ++index)
    if (DLDataType own = typeOf(static_cast<DType>(index));
        own.code == given.code && own.bits == given.bits && given.lanes == 1)
      return static_cast<DType>(index);
  fail("from_dlpack: no dtype has the code {} with {} lanes of {} bits", given.code, given.lanes, given.bits);
}

struct Export {
  DLManagedTensor managed;
  View view;
  std::shared_ptr<void> loan = {};
};

/// Where a CPU's driver keeps the buffer, which is what it maps.
void *addressOf(const Block &block, cl_command_queue queue) {
  if (block.host) return block.host;
  cl_int code = CL_SUCCESS;
  void *address =
      clEnqueueMapBuffer(queue, block.buffer.get(), CL_TRUE, CL_MAP_READ, 0, block.bytes, 0, nullptr, nullptr, &code);
  check(code, "to_dlpack");
  check(clEnqueueUnmapMemObject(queue, block.buffer.get(), address, 0, nullptr, nullptr), "to_dlpack");
  return address;
}

} // namespace

DLManagedTensor *to_dlpack(const Tensor &tensor) {
  requireDefined("to_dlpack", tensor);
  auto made = std::make_unique<Export>(Export{{.dl_tensor = {.device = {kDLCPU}}}, viewOf(tensor)});
  auto &[storage, dtype, layout] = made->view;
  EngineLock lock(engineMutex());
  std::shared_ptr<Block> block = storage->prepareWrite();
  made->loan = lend(storage);
  lock.unlock();
  Stream stream = Stream::current(tensor.device());
  stream.synchronize();
  DeviceState &device = storage->device();
  bool isHost = device.sharesHostMemory || block->host;
  made->managed = {{.data = isHost ? addressOf(*block, stream.state()->queue.get()) : block->buffer.get(),
                    .device = {isHost ? kDLCPU : kDLOpenCL, isHost ? 0 : static_cast<int>(device.index)},
                    .ndim = static_cast<int>(tensor.dim()),
                    .dtype = typeOf(dtype),
                    .shape = layout.sizes.data(),
                    .strides = layout.strides.data(),
                    .byte_offset = layout.offset * element_size(dtype)},
                   made.get(),
                   [](DLManagedTensor *self) { delete static_cast<Export *>(self->manager_ctx); }};
  // PyTorch takes no offset from the host's memory.
  if (DLTensor &facts = made->managed.dl_tensor; isHost)
    facts.data = static_cast<char *>(facts.data) + std::exchange(facts.byte_offset, 0);
  return &made.release()->managed;
}

Tensor from_dlpack(DLManagedTensor *managed, Device device) {
  require(managed && managed->dl_tensor.ndim >= 0, "from_dlpack: there is no tensor");
  const DLTensor &given = managed->dl_tensor;
  DType dtype = typeOf(given.dtype);
  Shape sizes(given.shape, given.shape + given.ndim);
  Shape strides = given.strides ? Shape(given.strides, given.strides + given.ndim) : denseStrides(sizes);
  auto release = [managed] {
    if (managed->deleter) managed->deleter(managed);
  };
  if (given.device.device_type == kDLCPU)
    return from_blob(static_cast<char *>(given.data) + given.byte_offset, sizes, strides,
                     [release](void *) { release(); }, {dtype, device});

  require(given.device.device_type == kDLOpenCL, "from_dlpack: the memory of device type {} is out of reach",
          static_cast<int>(given.device.device_type));
  DeviceState &owner = Device(given.device.device_id).state();
  auto *buffer = static_cast<cl_mem>(given.data);
  cl_context context = nullptr;
  size_t bytes = 0;
  check(clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(cl_context), static_cast<void *>(&context), nullptr),
        "from_dlpack");
  check(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr), "from_dlpack");
  require(context == owner.context.get() && given.byte_offset % element_size(dtype) == 0,
          "from_dlpack: the buffer is of another context, or misaligned");
  Tensor whole = wrap(allocateView(owner, dtype, Layout::dense({static_cast<int64_t>(bytes / element_size(dtype))})));
  Tensor result = whole.as_strided(sizes, strides, given.byte_offset / element_size(dtype)).detach();
  adopt(*viewOf(result).storage, {Shared<cl_mem>(buffer, [](cl_mem) {}), bytes}, release);
  return result;
}

} // namespace weft::tensor
