// The layers of neural networks, with the parameters of torch.nn.functional.
#include "bindings.h"

namespace weft::python {
namespace {

using Input = const Tensor &;
using Optional = const MaybeTensor &;
using List = const Numbers &;

void bindWindows(nb::module_ &module) {
  using Stride = const std::optional<Numbers> &;
  static constexpr auto pooling = [](Stride stride, List padding, List dilation) {
    return Window{stride ? listOf(*stride) : Shape(), listOf(padding), listOf(dilation)};
  };
  for (auto [name, function] : {std::pair{"conv", &conv}, {"conv2d", conv2d}})
    module.def(
        name,
        [function](Input x, Input weight, Optional bias, List stride, List padding, List dilation, int64_t groups) {
          return function(x, weight, given(bias), {listOf(stride), listOf(padding), listOf(dilation)}, groups);
        },
        "input"_a, "weight"_a, "bias"_a = nb::none(), "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1,
        "groups"_a = 1);
  module.def(
      "conv_transpose",
      [](Input x, Input weight, Optional bias, List stride, List padding, List extra, int64_t groups, List dilation) {
        return conv_transpose(x, weight, given(bias), {listOf(stride), listOf(padding), listOf(dilation)},
                              listOf(extra), groups);
      },
      "input"_a, "weight"_a, "bias"_a = nb::none(), "stride"_a = 1, "padding"_a = 0, "output_padding"_a = 0,
      "groups"_a = 1, "dilation"_a = 1);
  module.def(
      "max_pool",
      [](Input x, const Shape &kernel, Stride stride, List padding, List dilation) {
        return max_pool(x, kernel, pooling(stride, padding, dilation));
      },
      "input"_a, "kernel_size"_a, "stride"_a = nb::none(), "padding"_a = 0, "dilation"_a = 1);
  module.def(
      "max_pool_with_indices",
      [](Input x, const Shape &kernel, Stride stride, List padding, List dilation) {
        return pairOf(max_pool_with_indices(x, kernel, pooling(stride, padding, dilation)));
      },
      "input"_a, "kernel_size"_a, "stride"_a = nb::none(), "padding"_a = 0, "dilation"_a = 1);
  module.def(
      "max_pool_gradient",
      [](Input gradient, Input x, Input indices, const Shape &kernel, Stride stride, List padding, List dilation) {
        return max_pool_gradient(gradient, x, indices, kernel, pooling(stride, padding, dilation));
      },
      "gradient"_a, "input"_a, "indices"_a, "kernel_size"_a, "stride"_a = nb::none(), "padding"_a = 0,
      "dilation"_a = 1);
  module.def(
      "avg_pool",
      [](Input x, const Shape &kernel, Stride stride, List padding, bool countsPadding) {
        return avg_pool(x, kernel, pooling(stride, padding, 1), countsPadding);
      },
      "input"_a, "kernel_size"_a, "stride"_a = nb::none(), "padding"_a = 0, "count_include_pad"_a = true);
  module.def("adaptive_avg_pool", adaptive_avg_pool, "input"_a, "output_size"_a)
      .def("pad", pad, "input"_a, "pad"_a, "mode"_a = "constant", "value"_a = 0)
      .def("interpolate", interpolate, "input"_a, "size"_a, "mode"_a = "nearest", "align_corners"_a = false);
}

void bindNorms(nb::module_ &module) {
  module.def(
      "layer_norm",
      [](Input x, List shape, Optional weight, Optional bias, double eps) {
        return layer_norm(x, listOf(shape), given(weight), given(bias), eps);
      },
      "input"_a, "normalized_shape"_a, "weight"_a = nb::none(), "bias"_a = nb::none(), "eps"_a = 1e-5);
  module.def(
      "rms_norm",
      [](Input x, List shape, Optional weight, std::optional<double> eps) {
        return rms_norm(x, listOf(shape), given(weight), eps);
      },
      "input"_a, "normalized_shape"_a, "weight"_a = nb::none(), "eps"_a = nb::none());
  module.def(
      "group_norm",
      [](Input x, int64_t groups, Optional weight, Optional bias, double eps) {
        return group_norm(x, groups, given(weight), given(bias), eps);
      },
      "input"_a, "num_groups"_a, "weight"_a = nb::none(), "bias"_a = nb::none(), "eps"_a = 1e-5);
  module.def(
      "batch_norm",
      [](Input x, Optional mean, Optional variance, Optional weight, Optional bias, bool training, double momentum,
         double eps) {
        return batch_norm(x, given(mean), given(variance), given(weight), given(bias), training, momentum, eps);
      },
      "input"_a, "running_mean"_a.none(), "running_var"_a.none(), "weight"_a = nb::none(), "bias"_a = nb::none(),
      "training"_a = false, "momentum"_a = 0.1, "eps"_a = 1e-5);
}

void bindLinear(nb::module_ &module) {
  nb::class_<QuantizedWeight>(module, "QuantizedWeight")
      .def(nb::init<Tensor, Tensor>(), "values"_a, "scales"_a)
      .def_ro("values", &QuantizedWeight::values)
      .def_ro("scales", &QuantizedWeight::scales);
  module.def("quantize", quantize, "weight"_a, "bits"_a, "group"_a = 64).def("dequantize", dequantize, "weight"_a);
  module.def(
      "linear",
      [](Input x, const std::variant<Tensor, QuantizedWeight> &weight, Optional bias) {
        return std::visit([&](const auto &choice) { return linear(x, choice, given(bias)); }, weight);
      },
      "input"_a, "weight"_a, "bias"_a = nb::none());
}

} // namespace

void bindLayers(nb::module_ &module) {
  bindWindows(module);
  bindNorms(module);
  bindLinear(module);
  module.def("gelu", gelu, "input"_a, "approximate"_a = "none")
      .def("silu", silu, "input"_a)
      .def("dropout", dropout, "input"_a, "p"_a = 0.5, "training"_a = true, "generator"_a = nb::none())
      .def("embedding", [](Input indices, Input weight) { return embedding(weight, indices); }, "input"_a, "weight"_a);
  module.def(
      "scaled_dot_product_attention",
      [](Input query, Input key, Input value, Optional mask, bool isCausal, std::optional<double> scale) {
        return scaled_dot_product_attention(query, key, value, {given(mask), isCausal, scale});
      },
      "query"_a, "key"_a, "value"_a, "attn_mask"_a = nb::none(), nb::kw_only(), "is_causal"_a = false,
      "scale"_a = nb::none());
  module.def(
      "cross_entropy",
      [](Input logits, Input classes, Optional weight, int64_t ignored, const std::string &reduction,
         double smoothing) { return cross_entropy(logits, classes, {given(weight), ignored, reduction, smoothing}); },
      "input"_a, "target"_a, "weight"_a = nb::none(), nb::kw_only(), "ignore_index"_a = -100, "reduction"_a = "mean",
      "label_smoothing"_a = 0.0);
}

} // namespace weft::python
