#include "tensor/engine/recording.h"
#include "tensor/engine/user_memory.h"
#include "tensor/state.h"

namespace weft::tensor {

using namespace detail;

namespace {

Layout layoutFor(const Shape &sizes, const Options &options) {
  return Layout::dense(sizes, options.memory_format.value_or(MemoryFormat::Contiguous));
}

/// Without a format, a tensor that is like a dense one has its strides.
Layout layoutLike(const Tensor &other, const Options &options) {
  const Layout &model = viewOf(other).layout;
  return options.memory_format || !model.isDense() ? layoutFor(other.sizes(), options)
                                                   : Layout{model.sizes, model.strides};
}

DeviceState &deviceFor(const Options &options) { return (options.device ? *options.device : Device()).state(); }

View withBuffer(View view, cl_mem_flags flags, void *host) {
  Storage &storage = *view.storage;
  if (!storage.bytes) return view;
  storage.block = std::make_shared<Block>(storage.device().createBuffer(flags, storage.bytes, host), storage.bytes);
  EngineLock lock(engineMutex());
  if (flags != CL_MEM_USE_HOST_PTR) storage.stream->addBacklog(0, storage.bytes);
  return view;
}

View viewOver(const char *name, const void *data, const Shape &sizes, const Shape &strides, const Options &options) {
  Layout layout = strides.empty() ? layoutFor(sizes, options) : Layout{sizes, strides};
  require(layout.strides.size() == sizes.size() &&
              std::ranges::all_of(strides, [](int64_t stride) { return stride >= 0; }) && (data || !countOf(sizes)),
          "{}: cannot lay the sizes {} with the strides {} over {}", name, sizes, strides, data);
  return allocateView(deviceFor(options), options.dtype.value_or(get_default_dtype()), std::move(layout));
}

Tensor allocate(Layout layout, const Options &options) {
  View view = allocateView(deviceFor(options), options.dtype.value_or(get_default_dtype()), std::move(layout));
  view.storage->isPinned = options.pin_memory;
  if (options.pin_memory) withBuffer(view, CL_MEM_ALLOC_HOST_PTR, nullptr);
  // Now, since by the time that another stream writes it, the pool may hold blocks that this one still uses.
  EngineLock lock(engineMutex());
  view.storage->materialize();
  return wrap(view).requires_grad_(options.requires_grad);
}

Tensor uniform(Layout layout, Scalar value, const Options &options) {
  DType dtype = options.dtype.value_or(value.dtype());
  if (dtype > DType::Bool && dtype < DType::Float16) requireFits("full", value = value.to_integer(), dtype);
  return finish(wrap(defer(deviceFor(options), {"x", {{value, dtype}}, dtype, std::move(layout), {}, "fill"})),
                options);
}

Options withDefaultType(Options options) {
  options.dtype = options.dtype.value_or(get_default_dtype());
  return options;
}

/// What steps of reals are counted in.
DType widestReal(const Options &options) {
  return deviceFor(options).offers("cl_khr_fp64") ? DType::Float64 : DType::Float32;
}

} // namespace

Options detail::optionsLike(const Tensor &tensor, Options own) {
  own.dtype = own.dtype.value_or(tensor.dtype());
  if (!own.device) own.device = tensor.device();
  return own;
}

Tensor detail::finish(const Tensor &made, const Options &options) {
  Tensor result = made.to(options.dtype.value_or(made.dtype()));
  if (options.memory_format) result = result.contiguous(*options.memory_format);
  return (options.pin_memory ? result.pin_memory() : result).requires_grad_(options.requires_grad);
}

Tensor detail::positions(const Shape &sizes, Device device) {
  return wrap(defer(device.state(), {"", {}, DType::Int64, Layout::dense(sizes)}));
}

Tensor empty(const Shape &sizes, const Options &options) { return allocate(layoutFor(sizes, options), options); }
Tensor full(const Shape &sizes, Scalar value, const Options &options) {
  return uniform(layoutFor(sizes, options), value, options);
}
Tensor zeros(const Shape &sizes, const Options &options) { return full(sizes, 0, withDefaultType(options)); }
Tensor ones(const Shape &sizes, const Options &options) { return full(sizes, 1, withDefaultType(options)); }
Tensor empty_like(const Tensor &other, const Options &options) {
  requireDefined("empty_like", other);
  return allocate(layoutLike(other, options), optionsLike(other, options));
}
Tensor full_like(const Tensor &other, Scalar value, const Options &options) {
  requireDefined("full_like", other);
  return uniform(layoutLike(other, options), value, optionsLike(other, options));
}
Tensor Tensor::new_empty(const Shape &sizes, const Options &options) const {
  requireDefined("new_empty", *this);
  return empty(sizes, optionsLike(*this, options));
}
Tensor Tensor::new_full(const Shape &sizes, Scalar value, const Options &options) const {
  requireDefined("new_full", *this);
  return full(sizes, value, optionsLike(*this, options));
}

Tensor eye(int64_t rows, std::optional<int64_t> columns, const Options &options) {
  Device device(deviceFor(options).index);
  return finish(eq(positions({rows, 1}, device), positions({columns.value_or(rows)}, device)),
                withDefaultType(options));
}

Tensor arange(Scalar start, Scalar end, Scalar step, const Options &options) {
  bool isWhole = std::max({start.dtype(), end.dtype(), step.dtype()}) < DType::Float16;
  double count = std::ceil((end.to_double() - start.to_double()) / step.to_double());
  if (isWhole && step.to_integer() != 0) {
    __int128 distance = __int128{end.to_integer()} - start.to_integer();
    __int128 whole =
        distance / step.to_integer() + (distance % step.to_integer() != 0 && (distance < 0) == (step.to_integer() < 0));
    count = static_cast<double>(whole);
  }
  require(count >= 0 && count < 0x1p53, "arange: steps of {} do not lead from {} to {}", step.to_double(),
          start.to_double(), end.to_double());
  Tensor index = positions({static_cast<int64_t>(count)}, Device(deviceFor(options).index));
  return isWhole ? finish(index * step + start, options)
                 : finish(index.to(widestReal(options)) * step + start, withDefaultType(options));
}

/// Each half counts from its own end, which is then exact.
Tensor linspace(double start, double end, int64_t steps, const Options &options) {
  Tensor index = positions({steps}, Device(deviceFor(options).index)).to(widestReal(options));
  double step = steps > 1 ? (end - start) / static_cast<double>(steps - 1) : 0;
  return finish(where(lt(index, (steps + 1) / 2), start + index * step, end - (steps - 1 - index) * step),
                withDefaultType(options));
}

Tensor from_bytes(std::span<const std::byte> bytes, DType dtype, const Shape &sizes, const Options &options) {
  require(bytes.size() == countOf(sizes) * element_size(dtype), "from_bytes: {} bytes are not the elements of {}{}",
          bytes.size(), dtype, sizes);
  View view = allocateView(deviceFor(options), dtype, Layout::dense(sizes));
  Tensor made = wrap(withBuffer(view, CL_MEM_COPY_HOST_PTR, const_cast<std::byte *>(bytes.data())));
  // Each replay starts from these values, even if the step changes the tensor.
  return finish(currentRecording() ? made.clone() : made, options);
}

Tensor from_blob(void *data, const Shape &sizes, const Shape &strides, std::function<void(void *)> deleter,
                 const Options &options) {
  View view = viewOver("from_blob", data, sizes, strides, options);
  Tensor tensor = wrap(view).requires_grad_(options.requires_grad);
  auto release = [data, deleter = std::move(deleter)] {
    if (deleter) deleter(data);
  };
  if (Storage &storage = *view.storage; storage.bytes)
    adopt(storage, blockOver(storage.device(), data, storage.bytes), std::move(release));
  else
    release();
  return tensor;
}

Tensor borrow(const void *data, const Shape &sizes, const Shape &strides, const Options &options) {
  const View view = viewOver("borrow", data, sizes, strides, options);
  const bool isShared = Device(view.storage->device().index).shares_host_memory();
  return wrap(withBuffer(view, isShared ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, const_cast<void *>(data)))
      .requires_grad_(options.requires_grad);
}

} // namespace weft::tensor
