// DLPack, the buffer protocol and files.
#include "bindings.h"

#include <dlpack/dlpack.h>
#include <nanobind/ndarray.h>

namespace weft::python {
namespace {

using HostArray = nb::ndarray<nb::device::cpu>;
using ReadOnlyArray = nb::ndarray<nb::ro, nb::device::cpu>;

/// A tensor over the array's memory, which keeps the array alive.
Tensor over(const ReadOnlyArray &array, Device device) {
  struct Import {
    DLManagedTensor managed;
    ReadOnlyArray array;
  };
  auto import = std::make_unique<Import>(DLManagedTensor{}, array);
  import->managed = {{.data = const_cast<void *>(array.data()),
                      .device = {kDLCPU, 0},
                      .ndim = static_cast<int>(array.ndim()),
                      .dtype = std::bit_cast<DLDataType>(array.dtype()),
                      .shape = const_cast<int64_t *>(array.shape_ptr()),
                      .strides = const_cast<int64_t *>(array.stride_ptr())},
                     import.get(),
                     [](DLManagedTensor *self) { delete static_cast<Import *>(self->manager_ctx); }};
  Tensor tensor = from_dlpack(&import->managed, device);
  std::ignore = import.release();
  return tensor;
}

/// A copy in the host's memory, whatever the device.
Tensor hostCopy(const Tensor &x) {
  auto bytes = std::make_shared<std::vector<std::byte>>(std::max<size_t>(x.numel() * element_size(x.dtype()), 1));
  x.read(x.dtype(), bytes->data(), x.numel());
  return from_blob(bytes->data(), x.sizes(), {}, [bytes](void *) {}, x.options());
}

/// An object with nanobind's versions of both protocols, or with NumPy's. It shares the tensor's memory.
template <class Framework> nb::object exported(const Tensor &x) {
  DLManagedTensor *managed = to_dlpack(x);
  const nb::capsule owner(managed, [](void *self) noexcept {
    auto *own = static_cast<DLManagedTensor *>(self);
    own->deleter(own);
  });
  const DLTensor &facts = managed->dl_tensor;
  if (facts.device.device_type != kDLCPU) {
    if (x.numel() == 0) return exported<Framework>(hostCopy(x));
    throw nb::buffer_error("this tensor is in its device's own memory; numpy() or copy=True makes a copy");
  }
  const std::vector<size_t> sizes(x.sizes().begin(), x.sizes().end());
  return nb::cast(nb::ndarray<Framework>(facts.data, sizes.size(), sizes.data(), owner, facts.strides,
                                         std::bit_cast<nb::dlpack::dtype>(facts.dtype), nb::device::cpu::value));
}

nb::object toNumpy(const Tensor &x) {
  if (x.dtype() == DType::BFloat16) throw DTypeError("numpy: NumPy has no bfloat16");
  return exported<nb::numpy>(x.device().shares_host_memory() ? x : hostCopy(x));
}

using DlDevice = std::pair<int, int>;

nb::object toCapsule(const Tensor &x, nb::handle stream, nb::handle maxVersion, std::optional<DlDevice> device,
                     std::optional<bool> copy) {
  if (!stream.is_none()) throw nb::buffer_error("__dlpack__: the host's memory has no streams");
  if (device && *device != DlDevice(kDLCPU, 0))
    throw nb::buffer_error("__dlpack__: only the host's memory can be exported");
  const bool copies = copy.value_or(device && !x.device().shares_host_memory());
  return exported<nb::array_api>(copies ? hostCopy(x) : x).attr("__dlpack__")("max_version"_a = maxVersion);
}

} // namespace

int getBuffer(PyObject *self, Py_buffer *view, int flags) noexcept {
  view->obj = nullptr;
  try {
    return PyObject_GetBuffer(exported<nb::array_api>(nb::cast<Tensor>(nb::handle(self))).ptr(), view, flags);
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_BufferError, error.what());
  }
  return -1;
}

void bindExchange(nb::module_ &module, nb::class_<Tensor> &type) {
  using Path = std::filesystem::path;
  using Named = std::map<std::string, Tensor>;
  type.def("numpy", toNumpy, nb::sig("def numpy(self) -> typing.Any"),
           "Shares the memory on a local CPU, and copies it from any other device.")
      .def(
          "tolist",
          [](const Tensor &x) {
            return toNumpy(x.dtype() == DType::BFloat16 ? x.to(DType::Float32) : x).attr("tolist")();
          },
          nb::sig("def tolist(self) -> typing.Any"))
      .def(
          "__array__",
          [](const Tensor &x, nb::handle dtype, std::optional<bool> copy) {
            if (copy == false && !x.device().shares_host_memory())
              throw nb::value_error("this tensor is in its device's own memory");
            return nb::module_::import_("numpy").attr(copy == true ? "array" : "asarray")(toNumpy(x), dtype);
          },
          "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", toCapsule, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
           "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack_device__", [](const Tensor &x) {
        return x.device().shares_host_memory() ? DlDevice(kDLCPU, 0) : DlDevice(kDLOpenCL, x.device().index());
      });
  module.def(
      "from_dlpack",
      [](nb::handle source, MaybeDevice device) {
        if (HostArray array; nb::try_cast(source, array, false)) return over(ReadOnlyArray(array), orDefault(device));
        if (ReadOnlyArray array; nb::try_cast(source, array, false)) return over(array, orDefault(device)).clone();
        throw nb::type_error("from_dlpack: this is no array in the host's memory");
      },
      "array"_a, "device"_a = nb::none(), "Shares the array's memory, or copies it if it is read-only.");
  module.def(
      "borrow",
      [](uintptr_t address, const Shape &sizes, const Shape &strides, DType dtype, Device device) {
        return borrow(std::bit_cast<const void *>(address), sizes, strides, {dtype, device});
      },
      "address"_a, "size"_a, "stride"_a, "dtype"_a, "device"_a,
      "Reads memory that must stay as it is until the stream has been synchronised.");
  module.def(
      "load_npy", [](const Path &path, MaybeDevice device) { return load_npy(path, orDefault(device)); }, "path"_a,
      "device"_a = nb::none());
  for (auto [name, load] :
       {std::pair{"load_npz", &load_npz}, {"load_safetensors", load_safetensors}, {"map_safetensors", map_safetensors}})
    module.def(
        name, [load](const Path &path, MaybeDevice device) { return load(path, orDefault(device)); }, "path"_a,
        "device"_a = nb::none());
  module.def("save_npy", save_npy, "path"_a, "tensor"_a)
      .def("load_safetensors_metadata", load_safetensors_metadata, "path"_a)
      .def("save_safetensors", nb::overload_cast<const Path &, const Named &, const Metadata &>(save_safetensors),
           "path"_a, "tensors"_a, "metadata"_a = Metadata());
}

} // namespace weft::python
