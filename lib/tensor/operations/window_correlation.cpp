#include "tensor/operations/window_product.h"

namespace weft::tensor::detail {
namespace {

/// A work-item sums over a part of the pixels, for VECTORS vectors of output channels. It takes a chunk of pixels at a
/// time, and ROWS terms of the window. `starts` has where each pixel's window begins, and `offsets` each term from
/// there.
constexpr std::string_view correlationKernel = R"(
#define CHUNK 128
#define COLUMNS (VECTORS * WIDTH)
#define EACH_SUM UNROLLED(i, ROWS) UNROLLED(j, VECTORS)
typedef JOIN(T, WIDTH) Vector;

kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(Vector)))
void conv_weight_gradient(global const T *input, global const T *output, global const long *starts, global const long *offsets,
                          global Vector *totals, long pixels, long share, long terms, long channels, long outputs) {
  const long group = get_group_id(2), groups = get_num_groups(2), left = get_group_id(0) * COLUMNS;
  const long first = get_group_id(1) * share, end = min(first + share, pixels), columns = min(outputs - left, (long)COLUMNS);
  totals += ((get_group_id(1) * groups + group) * get_num_groups(0) + get_group_id(0)) * ((terms + ROWS - 1) / ROWS * ROWS) * VECTORS;
  Vector panel[CHUNK][VECTORS];
  LOOP (long front = first; front < end; front += CHUNK) {
    const long count = min(end - front, (long)CHUNK);
    LOOP (long k = 0; k < count; k++) {
      global const T *row = output + ((front + k) * groups + group) * outputs + left;
      if (columns == COLUMNS)
        UNROLLED(j, VECTORS) panel[k][j] = JOIN(vload, WIDTH)(j, row);
      else
        LOOP (long j = 0; j < COLUMNS; j++) ((T *)panel[k])[j] = row[min(j, columns - 1)];
    }
    LOOP (long term = 0; term < terms; term += ROWS) {
      global const T *sources[ROWS];
      UNROLLED(i, ROWS) sources[i] = input + group * channels + offsets[min(term + i, terms - 1)];
      Vector sums[ROWS][VECTORS];
      EACH_SUM sums[i][j] = 0;
      _Pragma("unroll 2") for (long k = 0; k < count; k++) EACH_SUM sums[i][j] += sources[i][starts[front + k]] * panel[k][j];
      if (front != first) EACH_SUM sums[i][j] += totals[(term + i) * VECTORS + j];
      EACH_SUM totals[(term + i) * VECTORS + j] = sums[i][j];
    }
  }
})";

/// A part's chunks are added in a row, so there must not be many.
constexpr int64_t maxSharedPixels = 1 << 15;

/// The offset of each element of such a layout, in row-major order.
Tensor offsetsOf(const Shape &sizes, const Shape &strides, Device device) {
  const Layout layout{sizes, strides};
  return packed(alias(positions({layout.end()}, device), layout));
}

/// Dense from the start of its memory, in the type of the sums.
Tensor channelsAdjacent(const Tensor &x) {
  const Tensor dense = x.to(accumulatorType(x.dtype())).contiguous(MemoryFormat::ChannelsLast);
  return packed(alias(dense, {{dense.numel()}, {1}, dense.storage_offset()}));
}

} // namespace

Tensor windowCorrelation(const Tensor &padded, const Tensor &output, const DenseWindow &window, int64_t groups) {
  const DeviceState &device = padded.device().state();
  const int64_t channels = padded.size(1) / groups, outputs = output.size(1) / groups;
  const Shape strides = denseStrides(padded.sizes(), MemoryFormat::ChannelsLast);
  Shape places{padded.size(0)}, placeSteps{strides[0]}, taps = window.kernel, tapSteps;
  for (int64_t dim = 0; dim < window.rank(); ++dim) {
    places.push_back(window.output[dim]);
    placeSteps.push_back(window.output[dim] > 1 ? strides[dim + 2] * window.stride[dim] : 0);
    tapSteps.push_back(window.kernel[dim] > 1 ? strides[dim + 2] * window.dilation[dim] : 0);
  }
  taps.push_back(channels);
  tapSteps.push_back(1);

  const Tensor input = channelsAdjacent(padded);
  const auto width = static_cast<int64_t>(device.vectorBytes / element_size(input.dtype()));
  const Tile tile = chooseTile(divideUp(outputs, width), device);
  const int64_t columns = tile.vectors * width, pixels = countOf(places), terms = countOf(taps),
                panels = divideUp(outputs, columns);
  const int64_t wanted = divideUp(2 * static_cast<int64_t>(device.computeUnits), panels * groups);
  const int64_t share = std::min(divideUp(pixels, wanted), maxSharedPixels), parts = divideUp(pixels, share);
  const Tensor totals = input.new_empty({parts, groups, panels, divideUp(terms, tile.rows) * tile.rows, columns});
  runWritten({std::string(correlationKernel),
              input.dtype(),
              {{"WIDTH", {width}}, {"ROWS", {tile.rows}}, {"VECTORS", {tile.vectors}}}},
             {panels, parts, groups},
             {input, channelsAdjacent(output), offsetsOf(places, placeSteps, input.device()),
              offsetsOf(taps, tapSteps, input.device()), totals, pixels, share, terms, channels, outputs},
             {1});
  return totals.narrow(3, 0, terms).sum(0).transpose(1, 2).flatten(2).narrow(2, 0, outputs).to(padded.dtype());
}

} // namespace weft::tensor::detail
