// Devices, streams, graphs, generators and optimizers.
#include "bindings.h"

#include <deque>

namespace weft::python {
namespace {

/// The guards of this thread's `with` blocks, the innermost last.
template <class Guard> std::deque<Guard> &openGuards() {
  thread_local std::deque<Guard> guards;
  return guards;
}

template <class Guard> void closeGuard(nb::handle, const nb::args &) {
  if (!openGuards<Guard>().empty()) openGuards<Guard>().pop_back();
}

struct NoGrad {};

void bindDevices(nb::module_ &module) {
  nb::class_<Device>(module, "Device")
      .def(nb::init<>())
      .def(nb::init_implicit<size_t>(), "index"_a)
      .def_static("count", Device::count)
      .def_prop_ro("index", &Device::index)
      .def_prop_ro("name", &Device::name)
      .def_prop_ro("shares_host_memory", &Device::shares_host_memory)
      .def("synchronize", &Device::synchronize)
      .def("empty_cache", &Device::empty_cache)
      .def("__eq__", &Device::operator==, nb::is_operator(), nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", &Device::index)
      .def("__repr__", [](Device device) { return "weft.Device(" + std::to_string(device.index()) + ")"; });
  module.def("set_default_device", set_default_device, "device"_a);
}

void bindOptimizers(nb::module_ &module) {
  using Parameters = std::vector<Tensor>;
  using Betas = std::pair<double, double>;
  nb::class_<Optimizer>(module, "Optimizer")
      .def("zero_grad", &Optimizer::zero_grad)
      .def("step", &Optimizer::step)
      .def("set_lr", &Optimizer::set_lr, "lr"_a)
      .def("state_dict", &Optimizer::state_dict)
      .def("load_state_dict", &Optimizer::load_state_dict, "state"_a);
  nb::class_<Sgd, Optimizer>(module, "SGD")
      .def(
          "__init__",
          [](Sgd *self, const Parameters &parameters, double lr, double momentum, double decay) {
            new (self) Sgd(parameters, {lr, momentum, decay});
          },
          "params"_a, "lr"_a = 1e-3, "momentum"_a = 0.0, "weight_decay"_a = 0.0);
  auto bindAdam = [&]<class Kind>(std::type_identity<Kind>, const char *name, double usualDecay) {
    nb::class_<Kind, Optimizer>(module, name)
        .def(
            "__init__",
            [](Kind *self, const Parameters &parameters, double lr, Betas betas, double eps, double decay) {
              new (self) Kind(parameters, {lr, betas.first, betas.second, eps, decay});
            },
            "params"_a, "lr"_a = 1e-3, "betas"_a = Betas(0.9, 0.999), "eps"_a = 1e-8, "weight_decay"_a = usualDecay);
  };
  bindAdam(std::type_identity<Adam>(), "Adam", 0);
  bindAdam(std::type_identity<AdamW>(), "AdamW", 0.01);
}

} // namespace

void bindStreams(nb::module_ &module) {
  using MaybeStream = std::optional<Stream>;
  static constexpr auto orCurrent = [](const MaybeStream &stream) { return stream ? *stream : Stream::current(); };
  bindDevices(module);
  nb::class_<Stream> streams(module, "Stream", "`with stream:` makes it this thread's current one.");
  nb::class_<Event>(module, "Event")
      .def(nb::init<>())
      .def(
          "record", [](Event &event, const MaybeStream &stream) { event.record(orCurrent(stream)); },
          "stream"_a = nb::none())
      .def("query", &Event::query)
      .def("synchronize", &Event::synchronize);
  streams
      .def(
          "__init__", [](Stream *self, MaybeDevice device) { new (self) Stream(orDefault(device)); },
          "device"_a = nb::none())
      .def_static(
          "current", [](MaybeDevice device) { return Stream::current(orDefault(device)); }, "device"_a = nb::none())
      .def_prop_ro("device", &Stream::device)
      .def("synchronize", &Stream::synchronize)
      .def("wait_event", &Stream::wait_event, "event"_a)
      .def("wait_stream", &Stream::wait_stream, "other"_a)
      .def("__enter__", [](const Stream &stream) { return openGuards<StreamGuard>().emplace_back(stream), stream; })
      .def("__exit__", closeGuard<StreamGuard>, nb::sig("def __exit__(self, *args: object) -> None"));
  nb::class_<Graph>(module, "Graph", "Records the kernels of a step without running them.")
      .def(
          "__init__",
          [](Graph *self, const nb::typed<nb::callable, nb::object()> &step, const MaybeStream &stream) {
            new (self) Graph([&] { step(); }, orCurrent(stream));
          },
          "step"_a, "stream"_a = nb::none())
      .def("replay", &Graph::replay);
  nb::class_<NoGrad>(module, "no_grad", "Within its `with` block, operations record no history.")
      .def(nb::init<>())
      .def("__enter__", [](NoGrad &) { openGuards<NoGradGuard>().emplace_back(); })
      .def("__exit__", closeGuard<NoGradGuard>, nb::sig("def __exit__(self, *args: object) -> None"));
  nb::class_<Generator>(module, "Generator")
      .def(nb::init<uint64_t>(), "seed"_a = 0)
      .def_static(
          "default_for", [](MaybeDevice device) { return &Generator::default_for(orDefault(device)); },
          "device"_a = nb::none(), nb::rv_policy::reference)
      .def("manual_seed", &Generator::manual_seed, "seed"_a)
      .def("initial_seed", &Generator::initial_seed)
      .def("get_offset", &Generator::get_offset)
      .def("set_offset", &Generator::set_offset, "offset"_a);
  bindOptimizers(module);
}

} // namespace weft::python
