// The extension module `weft._core`: its errors, its dtypes, and how it waits.
#include "bindings.h"

namespace weft::python {
namespace {

/// How soon Ctrl-C takes effect.
constexpr std::chrono::milliseconds signalInterval{20};

/// Other threads run Python meanwhile. A tensor may also end on a thread that does not hold Python's lock.
void waitWithoutLock(const TimedWait &wait, bool mayThrow) {
  const bool holdsLock = nb::is_alive() && PyGILState_Check();
  for (bool isOver = false; !isOver;) {
    if (holdsLock && mayThrow && PyErr_CheckSignals() != 0) throw nb::python_error();
    std::optional<nb::gil_scoped_release> release;
    if (holdsLock) release.emplace();
    isOver = wait(signalInterval);
  }
}

/// Each is a `weft.Error`, and one of Python's own kinds too.
void bindErrors(nb::module_ &module) {
  const nb::object base = nb::steal(PyErr_NewException("_core.Error", PyExc_RuntimeError, nullptr));
  module.attr("Error") = base;
  // The later ones are tried first.
  const nb::exception<Error> argument(module, "ArgumentError", nb::make_tuple(base, nb::handle(PyExc_ValueError)));
  const nb::exception<DTypeError> dtype(module, "DTypeError", nb::make_tuple(base, nb::handle(PyExc_TypeError)));
  const nb::exception<IndexError> index(module, "RangeError", nb::make_tuple(base, nb::handle(PyExc_IndexError)));
  const nb::exception<DeviceError> device(module, "DeviceError", base);
}

void bindTypes(nb::module_ &module) {
  nb::enum_<DType> dtypes(module, "DType");
  for (int index = 0; index <= static_cast<int>(DType::Complex128); ++index) {
    const auto dtype = static_cast<DType>(index);
    dtypes.value(std::string(name(dtype)).c_str(), dtype);
  }
  nb::enum_<MemoryFormat>(module, "MemoryFormat")
      .value("contiguous_format", MemoryFormat::Contiguous)
      .value("channels_last", MemoryFormat::ChannelsLast)
      .export_values();
  module.def("get_default_dtype", get_default_dtype).def("set_default_dtype", set_default_dtype, "dtype"_a);
  module.def("promote_types", promote_types);
}

} // namespace
} // namespace weft::python

NB_MODULE(_core, module) { // NOLINT(performance-unnecessary-value-param)
  using namespace weft::python;
  nb::set_leak_warnings(false);
  set_waiter(waitWithoutLock);
  bindErrors(module);
  bindTypes(module);
  static const std::array<PyType_Slot, 2> slots{{{Py_bf_getbuffer, reinterpret_cast<void *>(getBuffer)}}};
  nb::class_<Tensor> type(module, "Tensor", nb::type_slots(slots.data()), nb::is_weak_referenceable());
  bindStreams(module);
  bindTensor(type);
  bindExchange(module, type);
  bindFunctions(module, type);
  bindLayers(module);
}
