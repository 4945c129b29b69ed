#include "tensor/operations/window_product.h"

#include "tensor/engine/producer.h"
#include "tensor/operations/panel_weights.h"
#include "tensor/operations/window_kernels.h"
#include "tensor/operations/winograd_kernel.h"

namespace weft::tensor::detail {
namespace {

/// As in the kernels.
struct ProductSizes {
  cl_long rows, channels, outputs, groups;
  cl_long inputStart, weightStart = 0, outputStep = 0, channelStep = 0, tapStep = 0;
  cl_long blockRows = 0, blockColumns = 0, chunk = 0;
};

/// A block's panels take up to half of a second-level cache. Its sums and panels together stay under a megabyte.
constexpr int64_t maxPanelDepth = 288, maxBlockRowBytes = 1024, maxBlockRows = 504;
static_assert(maxPanelDepth * sizeof(double) <= DeviceState::zeroBytes);

/// Without a window, a block has no addresses to share among its columns. Panels in the first-level cache do better.
/// But each block reads the whole input, so it has a least width.
constexpr int64_t pointwisePanelBytes = 32 << 10, minBlockRowBytes = 256;

/// The packed kernel adds the sums of its chunks in a row, so it takes no more than a few thousand of them.
constexpr int64_t maxPackedDepth = 1 << 20;

/// Each smaller number of channels gets code of its own, in which the loop over them is unrolled.
constexpr int64_t manyChannels = 5;

/// A group with fewer output channels would leave most of each vector idle.
constexpr int64_t minPackedOutputs = 4;

/// In multiply-adds of vectors: packing a vector of weights, fetching a vector of the input, and using another thread.
constexpr double packingCost = 10, fetchingCost = 8, threadingCost = 8000;

/// Winograd's kernel keeps 16 points of each weight and of each sum. With up to `maxWholeChunk` channels, the sums of
/// a patch are done in one go, and a block may have any number of patches.
constexpr int64_t maxPanelWeights = 4096, maxWholeChunk = 128, partialChunk = 64, maxPatchColumns = 64;
constexpr int64_t tilesInStripe = 3, maxStripes = 3;

/// With less, the transforms cost more than they save.
constexpr int64_t minWinogradChannels = 32, minPatches = 6;

/// A GPU's driver picks groups that divide the range. Its work-items each make a few pixels.
constexpr int64_t gpuColumnMultiple = 32, gpuPixels = 4;

/// On a CPU: neighbouring pixels whose sums stay in registers together, and the most vectors of channels and pixels of
/// a line that one work-item makes.
constexpr int64_t depthwiseRun = 4, depthwiseVectors = 8, depthwisePixels = 32 * depthwiseRun;

struct BlockLimits {
  int64_t width;
  Tile tile;
  int64_t maxRows, maxColumns;
};

/// Sets the block with which the last thread ends soonest.
void chooseBlock(ProductSizes &sizes, int64_t depth, const BlockLimits &limits, const DeviceState &device) {
  const auto [width, tile, maxRows, maxColumns] = limits;
  const int64_t tileRows = tile.rows, tileColumns = tile.vectors * width;
  const int64_t threads = std::min<int64_t>(device.computeUnits, 256);
  const int64_t rowTiles = divideUp(sizes.rows, tileRows), columnTiles = divideUp(sizes.outputs, tileColumns);
  const int64_t fewestDown = divideUp(rowTiles, maxRows / tileRows),
                fewestAcross = divideUp(columnTiles, maxColumns / tileColumns);
  double least = HUGE_VAL;
  for (int64_t down = fewestDown; down < fewestDown + threads; ++down)
    for (int64_t across = fewestAcross; across < fewestAcross + threads; ++across) {
      const int64_t rows = divideUp(rowTiles, down) * tileRows, columns = divideUp(columnTiles, across) * tileColumns;
      const int64_t blocks = sizes.groups * divideUp(sizes.rows, rows) * divideUp(sizes.outputs, columns);
      const double each = ((rows + packingCost) * columns + fetchingCost * rows) * depth / width;
      const double cost = each * divideUp(blocks, threads) + (blocks > 1 ? threadingCost : 0);
      if (cost < least) std::tie(least, sizes.blockRows, sizes.blockColumns) = std::tuple(cost, rows, columns);
    }
}

/// What the kernels have in common. `input` is dense with its channels last, in the type of the sums.
class WindowProduct {
public:
  WindowProduct(const Tensor &input, const Tensor &bias, const DenseWindow &window, ProductSizes sizes)
      : device_(input.device().state()), input_(input), window_(window), sizes_(sizes),
        bias_(bias.defined() ? packed(bias.to(input.dtype())) : input),
        producer_{{{}, input.dtype(), {{"HAS_BIAS", {bias.defined()}}}}, sizes.outputs * sizes.groups} {}

  // In these four, the weight is (outputs, channels, taps).
  void usePacked(const Tensor &weight, Words words) {
    const int64_t taps = window_.taps(), width = words.areBytePairs() ? 8 : lanes();
    const Tile tile = chooseTile(divideUp(sizes_.outputs, width), device_);
    const int64_t mostChannels = maxPanelDepth / taps;
    setChunk(mostChannels, mostChannels % width ? 1 : width);
    const int64_t rowBytes = taps == 1
                                 ? std::clamp(pointwisePanelBytes / sizes_.chunk, minBlockRowBytes, maxBlockRowBytes)
                                 : maxBlockRowBytes;
    const int64_t maxColumns =
        std::max(rowBytes / static_cast<int64_t>(element_size(input_.dtype())), tile.vectors * width);
    usePanels(weight, packedKernel, width, tile, words);
    useBlock(sizes_.channels * taps, {width, tile, maxBlockRows, maxColumns});
    const int64_t fixedChunk = sizes_.channels < std::min(manyChannels, mostChannels) ? sizes_.channels : 0;
    // A round of the inner loop has about 96 multiply-adds.
    const int64_t steps = !is_floating_point(input_.dtype()) ? 1 : device_.vectorRegisters == 16 ? 8 : 4;
    addMacros(
        {{"INTERLEAVED", {sizes_.outputs >= 16 * width ? 4 : 1}},
         {"STEPS", {fixedChunk ? fixedChunk : steps}},
         {"MAX_ROWS", {maxBlockRows}},
         {"MAX_VECTORS", {maxBlockRowBytes / (width * static_cast<int64_t>(element_size(input_.dtype())))}},
         {"MAX_DEPTH", {maxPanelDepth}},
         {"FIXED_CHUNK", {fixedChunk}},
         {"IS_POINTWISE", {taps == 1 && window_.input == window_.output && std::ranges::max(window_.padding) == 0}}});
  }

  /// Pairs halve the multiply-adds too, and need no transforms.
  bool suitsWinograd(Words words) const {
    auto fits = [&](int64_t channels) { return channels >= minWinogradChannels && channels % lanes() == 0; };
    return input_.dtype() == DType::Float32 && words.length == 1 && sizes_.groups == 1 &&
           window_.kernel == Shape{3, 3} && window_.stride == Shape{1, 1} && window_.dilation == Shape{1, 1} &&
           fits(sizes_.channels) && fits(sizes_.outputs) && patches() >= minPatches && 3 * patches() <= sizes_.rows;
  }

  void useWinograd(const Tensor &weight) {
    const bool isWhole = sizes_.channels <= maxWholeChunk;
    sizes_.rows = patches();
    // Images of 14 x 14 and 7 x 7 pixels have only 49 and 16 patches, so a last tile that is partly idle costs much.
    auto covered = [&](int64_t rows) { return divideUp(sizes_.rows, rows) * rows; };
    const Tile tile{device_.vectorRegisters == 16 ? 6 : covered(7) <= covered(8) ? 7 : 8, 2};
    const int64_t stripePatches = tilesInStripe * tile.rows, maxPatches = maxStripes * stripePatches;
    setChunk(isWhole ? maxWholeChunk : partialChunk, lanes());
    const int64_t maxColumns =
        std::min<int64_t>(maxPatchColumns, std::bit_floor<uint64_t>(maxPanelWeights / sizes_.chunk));
    usePanels(weight, winogradKernel, lanes(), tile);
    useBlock(16 * sizes_.channels, {lanes(), tile, isWhole ? maxBlockRows : maxPatches, maxColumns});
    addMacros({{"MAX_CHUNK", {static_cast<int64_t>(std::bit_ceil<uint64_t>(sizes_.chunk))}},
               {"STRIPE_ROWS", {stripePatches}},
               {"MAX_ROWS", {maxPatches}},
               {"MAX_VECTORS", {maxPatchColumns / lanes()}},
               {"MAX_PANEL_VECTORS", {maxPanelWeights / lanes()}}});
  }

  void useDirect(const Tensor &weight) {
    const int64_t lineLength = window_.output.back(), columns = producer_.columns;
    sizes_.blockRows = device_.isCpu ? lineLength : gpuPixels;
    producer_.recipe.text = std::string("#define Weight T\n").append(windowProductCommon).append(directKernel);
    addMacros({{"IS_DEPTHWISE", {isDepthwise()}}, {"IS_GROUPED", {sizes_.groups > 1}}});
    producer_.launch = launchOver({device_.isCpu ? columns : divideUp(columns, gpuColumnMultiple) * gpuColumnMultiple,
                                   divideUp(lineLength, sizes_.blockRows), sizes_.rows / lineLength},
                                  {});
    inputs_ = {viewOf(input_), viewOf(packed(weight.to(input_.dtype()).permute({2, 1, 0}))), viewOf(bias_)};
  }

  bool suitsDepthwise() const {
    return device_.isCpu && is_floating_point(input_.dtype()) && isDepthwise() && sizes_.groups >= lanes() &&
           window_.isFixed() && window_.output.back() >= depthwiseRun;
  }

  void useDepthwise(const Tensor &weight) {
    const int64_t lineLength = window_.output.back(), lines = sizes_.rows / lineLength;
    const int64_t vectors = divideUp(sizes_.groups, lanes()), across = divideUp(vectors, depthwiseVectors);
    sizes_.blockColumns = divideUp(vectors, across) * lanes();
    sizes_.blockRows = divideUp(lines, 2 * static_cast<int64_t>(device_.computeUnits));
    usePanels(weight, depthwiseKernel, lanes(), {depthwiseRun, depthwiseVectors});
    addMacros({{"MAX_PIXELS", {depthwisePixels}},
               {"LINE_TAPS", {window_.kernel.back()}},
               {"STRIDE", {window_.stride.back()}},
               {"DILATION", {window_.dilation.back()}}});
    launchBlocks({across, divideUp(lineLength, depthwisePixels), divideUp(lines, sizes_.blockRows)});
  }

  Tensor defer(const char *name, DType dtype, Layout layout) && {
    producer_.launch.addValue(sizes_);
    window_.describe(producer_.recipe, producer_.launch,
                     std::max({input_.numel(), inputs_[1].layout.end(), layout.end()}));
    return wrap(produce(name, std::move(producer_), inputs_, dtype, std::move(layout)));
  }

private:
  bool isDepthwise() const { return sizes_.channels == 1 && sizes_.outputs == 1; }
  int64_t lanes() const { return static_cast<int64_t>(device_.vectorBytes / element_size(input_.dtype())); }
  int64_t patches() const { return input_.size(0) * divideUp(window_.output[0], 2) * divideUp(window_.output[1], 2); }

  void addMacros(decltype(Recipe::macros) macros) {
    std::ranges::move(macros, std::back_inserter(producer_.recipe.macros));
  }

  /// Divides the channels evenly.
  void setChunk(int64_t most, int64_t multiple) {
    sizes_.chunk = divideUp(divideUp(sizes_.channels, divideUp(sizes_.channels, most)), multiple) * multiple;
  }

  void usePanels(const Tensor &weight, std::string_view kernel, int64_t width, Tile tile, Words words = {}) {
    PanelWeights weights(weight, words, width);
    std::tie(sizes_.weightStart, sizes_.outputStep, sizes_.channelStep, sizes_.tapStep) =
        std::tie(weights.start, weights.outputStep, weights.channelStep, weights.tapStep);
    producer_.recipe.text = fmt::format("{}{}{}{}", weights.prelude.text, windowProductCommon, panelFunctions, kernel);
    addMacros(std::move(weights.prelude.macros));
    addMacros({{"WIDTH", {width}}, {"TILE_ROWS", {tile.rows}}, {"TILE_VECTORS", {tile.vectors}}});
    inputs_ = {viewOf(input_), viewOf(weights.tensor), viewOf(bias_)};
  }

  void useBlock(int64_t depth, const BlockLimits &limits) {
    chooseBlock(sizes_, depth, limits, device_);
    launchBlocks(
        {divideUp(sizes_.outputs, sizes_.blockColumns), divideUp(sizes_.rows, sizes_.blockRows), sizes_.groups});
  }

  /// For the kernels that use panels, which read their padding from a block of zeros.
  void launchBlocks(const Shape &blocks) {
    producer_.launch = launchOver(blocks, {1, 1, 1});
    producer_.launch.add(input_.device().state().zeros());
  }

  const DeviceState &device_;
  const Tensor &input_;
  const DenseWindow &window_;
  ProductSizes sizes_;
  const Tensor bias_;
  Producer producer_;
  std::vector<View> inputs_;
};

/// Pairs of `bfloat16` where the device multiplies those faster, and otherwise single elements.
Words wordsOfReals(const Tensor &input, int64_t channels) {
  const bool isPaired = input.dtype() == DType::BFloat16 && input.device().state().dotsBfloats && channels % 2 == 0;
  return {isPaired ? 2 : 1, input.dtype()};
}

/// The input as the kernels take it: dense, and in the type of the sums. A word has that type too, and the result then
/// has one dimension.
Tensor sourceOf(const Tensor &input, Words words, MemoryFormat format) {
  if (words.length == 1) return input.to(accumulatorType(input.dtype())).contiguous(format);
  Tensor parts = (words.areBytePairs() ? input.to(DType::Int16) : input).contiguous(format);
  if (parts.storage_offset() % words.length) parts = parts.clone(format);
  return wrap({viewOf(parts).storage,
               is_floating_point(input.dtype()) ? DType::Float32 : DType::Int32,
               {{parts.numel() / words.length}, {1}, parts.storage_offset() / words.length}});
}

} // namespace

Tile chooseTile(int64_t vectors, const DeviceState &device) {
  constexpr std::array<Tile, 6> for32{{{6, 4}, {5, 5}, {4, 6}, {8, 3}, {8, 2}, {8, 1}}};
  constexpr std::array<Tile, 2> for16{{{6, 2}, {8, 1}}};
  return std::ranges::min(device.vectorRegisters == 16 ? std::span<const Tile>(for16) : for32, {}, [&](Tile tile) {
    const int64_t loads = tile.rows + tile.vectors;
    return (std::max(tile.rows * tile.vectors, loads) + loads / 4.0) * divideUp(vectors, tile.vectors) / tile.rows;
  });
}

bool hasPackedProduct(const DeviceState &device, DType dtype, int64_t depth) {
  return device.isCpu && (is_floating_point(dtype) || dtype == DType::Int8 || dtype == DType::UInt8) && depth > 0 &&
         depth <= maxPackedDepth;
}

Tensor windowProduct(const char *name, const Tensor &input, const Tensor &weight, const Tensor &bias,
                     const DenseWindow &window, int64_t groups) {
  NoGradGuard guard;
  const int64_t outputs = weight.size(0), channels = weight.size(1), taps = window.taps();
  Shape sizes = window.output;
  sizes.insert(sizes.begin(), {input.size(0), outputs});
  if (countOf(sizes) == 0 || input.numel() == 0) {
    Shape spread(sizes.size() - 1, 1);
    spread.front() = outputs;
    return (bias.defined() ? bias.view(spread) : input.new_zeros({})).expand(sizes).clone(MemoryFormat::ChannelsLast);
  }
  const bool isPacked = hasPackedProduct(input.device().state(), input.dtype(), channels * taps);
  // With few channels, each tap would be a short loop. Windows that do not overlap can be the rows of a matrix instead.
  if (isPacked && groups == 1 && channels < manyChannels && taps > 1 && window.stride == window.kernel &&
      std::ranges::max(window.padding) == 0) {
    Tensor windows = window.windows(input);
    for (int64_t dim = 1; dim <= window.rank(); ++dim) windows = windows.transpose(dim, dim + 1);
    const Tensor rows = windows.reshape({-1, channels * taps});
    const Tensor product = packedProduct(name, rows, weight.reshape({outputs, channels * taps}), bias);
    return asFresh(alias(product, Layout::dense(sizes, MemoryFormat::ChannelsLast)));
  }
  const bool isDirect = !isPacked || taps > maxPanelDepth || (groups > 1 && outputs / groups < minPackedOutputs);
  const Words words = isDirect ? Words{} : wordsOfReals(input, channels);
  const Tensor source = sourceOf(input, words, MemoryFormat::ChannelsLast);
  WindowProduct product(
      source, bias, window,
      {countOf(sizes) / outputs, channels / words.length, outputs / groups, groups, source.storage_offset()});
  const Tensor filters = weight.reshape({outputs, channels, taps});
  if (product.suitsDepthwise())
    product.useDepthwise(filters);
  else if (isDirect)
    product.useDirect(filters);
  else if (product.suitsWinograd(words))
    product.useWinograd(filters);
  else
    product.usePacked(filters, words);
  return std::move(product).defer(name, input.dtype(), Layout::dense(sizes, MemoryFormat::ChannelsLast));
}

Tensor packedProduct(const char *name, const Tensor &input, const Tensor &weight, const Tensor &bias) {
  NoGradGuard guard;
  const bool isReal = is_floating_point(input.dtype());
  const int64_t rows = input.size(0), depth = input.size(1), outputs = weight.size(0);
  const auto &[isSignedFast, isUnsignedFast, isMixedFast] = input.device().state().fastByteDots;
  const bool fillsQuads = !isReal && depth % 4 == 0;
  const bool isSigned = input.dtype() == DType::Int8 && weight.dtype() == DType::Int8;
  if (fillsQuads && isSigned && !isSignedFast && isMixedFast) {
    // The input plus 128 is unsigned. A further row of zeros gives what that adds to each column.
    const Tensor raised = (cat({input, input.new_zeros({1, depth})}).to(DType::Int16) + 128).to(DType::UInt8);
    const Tensor sums = packedProduct(name, raised, weight, bias);
    return sums.narrow(0, 0, rows) - sums.narrow(0, rows, 1);
  }
  const bool isFast = input.dtype() != weight.dtype() ? isMixedFast : isSigned ? isSignedFast : isUnsignedFast;
  const Words words = isReal ? wordsOfReals(input, depth) : Words{fillsQuads && isFast ? 4 : 2, input.dtype()};
  const Tensor source = sourceOf(input, words, MemoryFormat::Contiguous);
  const DenseWindow window({name, input, {1}, {}, {1}}, {rows}, {rows});
  WindowProduct product(source, bias, window, {rows, depth / words.length, outputs, 1, source.storage_offset()});
  product.usePacked(weight.unsqueeze(2), words);
  return std::move(product).defer(name, isReal ? input.dtype() : DType::Int32, Layout::dense({rows, outputs}));
}

} // namespace weft::tensor::detail
