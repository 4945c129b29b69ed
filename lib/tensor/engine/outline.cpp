// In the source, step k is `v<k>` and its function `f<k>`, pointer k is `p<k>`, and axis k has the variable `d<k>` and
// the size `n<k>`.
#include "tensor/engine/outline.h"

#include "tensor/engine/kernel_types.h"

#include <numeric>

namespace weft::tensor::detail {
namespace {

using Kind = Outline::Step::Kind;

/// For the kernels that are written out. `SUM8(x)` adds the lanes of a vector of 8.
constexpr std::string_view commonMacros = R"(
#define UNROLLED(name, count) _Pragma("unroll") for (int name = 0; name < (count); name++)
#define LOOP _Pragma("nounroll") for
#define PASTE(left, right) left##right
#define JOIN(left, right) PASTE(left, right)
#define SUM2(x) ((x).lo + (x).hi)
#define SUM4(x) SUM2(SUM2(x))
#define SUM8(x) SUM2(SUM4(x))
#define SUM16(x) SUM2(SUM8(x))
#ifdef __clang__
#define UNLIKELY(condition) __builtin_expect(condition, 0)
#else
#define UNLIKELY(condition) (condition)
#endif
/* Some compilers for GPUs refuse it. */
#if defined(__clang__) && IS_CPU
#define PREFETCH(address, locality) __builtin_prefetch((const void *)(size_t)(address), 0, locality)
#else
#define PREFETCH(address, locality)
#endif
)";

std::string variable(size_t step) { return fmt::format("v{}", step); }
std::string pointer(size_t index) { return fmt::format("p{}", index); }

/// The code has lines of its own, in case it is the user's and ends in a comment.
std::string function(std::string_view name, std::string_view code, DType result, std::span<const DType> parameters) {
  std::string list;
  for (size_t index = 0; index < parameters.size(); ++index)
    list += fmt::format("{}{} {}", index ? ", " : "", computeType(parameters[index]), "xyzw"[index]);
  return fmt::format("{} {}({}) {{ return {}; }}\n", computeType(result), name, list,
                     narrow(fmt::format("\n{}\n", code), result));
}

std::string functions(const Outline &outline) {
  std::string text = fmt::to_string(fmt::join(outline.helpers, ""));
  for (size_t index = 0; index < outline.steps.size(); ++index) {
    const Outline::Step &step = outline.steps[index];
    if (step.kind != Kind::Call) continue;
    std::vector<DType> dtypes;
    for (size_t operand : std::span(step.operands).first(step.count)) dtypes.push_back(outline.steps[operand].dtype);
    text += function(fmt::format("f{}", index), step.code, step.dtype, dtypes);
  }
  DType dtype = outline.steps[outline.result].dtype;
  if (outline.reduction) text += function("combine", outline.reduction->combine, dtype, std::array{dtype, dtype});
  return text;
}

std::vector<std::string> parameters(const Outline &outline) {
  std::vector<std::string> list;
  for (size_t index = 0; index < outline.steps.size(); ++index)
    if (const Outline::Step &step = outline.steps[index]; step.kind == Kind::Scalar)
      list.push_back(fmt::format("{} v{}", computeType(step.dtype), index));
  for (size_t index = 0; index < outline.pointers.size(); ++index)
    list.push_back(fmt::format("global {} *p{}", memoryType(outline.pointers[index]), index));
  for (size_t access = 0; access < outline.accesses; ++access) {
    list.push_back(fmt::format("I offset{}", access));
    for (size_t axis = 0; axis < outline.axes; ++axis)
      if (outline.strides[access * outline.axes + axis] == Outline::Stride::Other)
        list.push_back(fmt::format("I stride{}_{}", access, axis));
  }
  for (size_t axis = 0; axis < outline.axes; ++axis) list.push_back(fmt::format("I n{}", axis));
  if (outline.reduction) list.emplace_back("I results, I innerParts, I outerShare, I outer, I innerShare, I inner");
  return list;
}

/// Declares the variables of the axes, which `flat` counts through.
std::string split(std::string_view flat, std::span<const size_t> axes) {
  if (axes.empty()) return "";
  std::string text = fmt::format("I d{} = {};\n", axes.back(), flat);
  for (size_t axis : axes.first(axes.size() - 1))
    text += fmt::format("I d{0} = d{1} % n{0}; d{1} /= n{0};\n", axis, axes.back());
  return text;
}

/// The element of an access at the present position.
std::string indexOf(const Outline &outline, size_t access) {
  std::string text = fmt::format("offset{}", access);
  for (size_t axis = outline.axes; axis-- > 0;) {
    Outline::Stride stride = outline.strides[access * outline.axes + axis];
    if (stride != Outline::Stride::Zero) text += fmt::format(" + d{}", axis);
    if (stride == Outline::Stride::Unrolled) text += fmt::format(" * {}", outline.unrolled);
    if (stride == Outline::Stride::Other) text += fmt::format(" * stride{}_{}", access, axis);
  }
  return text;
}

std::string valueOf(const Outline &outline, size_t index) {
  const Outline::Step &step = outline.steps[index];
  size_t first = step.operands[0];
  switch (step.kind) {
  case Kind::Load: return load(pointer(step.pointer), indexOf(outline, first), step.dtype);
  case Kind::Position: return indexOf(outline, first);
  case Kind::Produced: return "produced";
  case Kind::Convert: return convert(variable(first), outline.steps[first].dtype, step.dtype);
  default: return fmt::format("f{}(v{})", index, fmt::join(std::span(step.operands).first(step.count), ", v"));
  }
}

/// Those for one position.
std::string statements(const Outline &outline) {
  std::string text;
  for (size_t index = 0; index < outline.steps.size(); ++index)
    if (const Outline::Step &step = outline.steps[index]; step.kind != Kind::Scalar)
      text += fmt::format("{} v{} = {};\n", computeType(step.dtype), index, valueOf(outline, index));
  return text;
}

std::string storeResult(const Outline &outline, std::string_view value, std::string_view shift = "") {
  return store(pointer(outline.resultPointer), fmt::format("{}{}", indexOf(outline, outline.accesses - 1), shift),
               value, outline.pointers[outline.resultPointer]);
}

std::string elementwiseBody(const Outline &outline) {
  const size_t first = outline.unrolled != 0;
  std::vector<size_t> axes(outline.axes - first);
  std::iota(axes.begin(), axes.end(), first);
  std::string body;
  for (size_t dimension = 0; dimension < std::min<size_t>(axes.size(), 3); ++dimension)
    body += split(fmt::format("get_global_id({})", dimension),
                  std::span(axes).subspan(dimension, dimension < 2 ? 1 : std::dynamic_extent));
  if (outline.isPadded) body += "if (d0 >= n0) return;\n";
  if (outline.unrolled) body += fmt::format("#pragma unroll\nfor (I d0 = 0; d0 < {}; d0++) ", outline.unrolled);
  return fmt::format("{}{{\n{}{}}}\n", body, statements(outline), storeResult(outline, variable(outline.result)));
}

std::string reductionBody(const Outline &outline, const Outline::Reduction &reduction) {
  const auto &[combine, neutral, lanes, streams, isRagged, kept, reduced] = reduction;
  std::string_view type = computeType(outline.steps[outline.result].dtype);
  std::string body = split("get_global_id(0)", std::span(kept).first(reduction.across()));
  body += split("get_global_id(1)", std::span(kept).subspan(reduction.across()));
  body += fmt::format("I part = get_global_id(2), lane = {};\n{} total = v{};\n", lanes > 1 ? "get_local_id(0)" : "0",
                      type, neutral);
  body += "for (I row = part / innerParts * outerShare, end = min(row + outerShare, outer); row < end; row++) {\n";
  if (!reduced.empty()) body += split("row", std::span(reduced).subspan(1));
  // All work-items make the same rounds, which is cheaper on a CPU than each leaving by itself.
  body += fmt::format("for (I start = part % innerParts * innerShare, end = min(start + innerShare, inner); "
                      "start < end; start += {}) {{\n",
                      lanes);
  body += fmt::format("_Pragma(\"unroll\") for (int stream = 0; stream < {}; stream++) {{\n", streams);
  if (!reduced.empty()) body += fmt::format("I d{} = stream * inner + start + lane;\n", reduced[0]);
  if (isRagged) body += fmt::format("if (d{0} >= n{0}) continue;\n", reduced[0]);
  body += statements(outline) + fmt::format("total = combine(total, v{});\n}}\n}}\n}}\n", outline.result);
  if (lanes > 1) {
    body += fmt::format("local {} totals[{}];\n", type, lanes);
    for (int64_t width = lanes / 2; width > 0; width /= 2)
      body += fmt::format("if (lane < {0} * 2) totals[lane] = total;\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
                          "if (lane < {0}) total = combine(total, totals[lane + {0}]);\n",
                          width);
    body += "if (lane != 0) return;\n";
  }
  return body + storeResult(outline, "total", " + part * results");
}

/// As in `weft_linear_add_relu`. The prefix keeps it from being a built-in function's.
std::string kernelName(const Outline &outline) {
  std::string name = "weft";
  for (std::string_view operation : outline.names)
    std::ranges::copy_if(fmt::format("_{}", operation), std::back_inserter(name),
                         [](char letter) { return letter == '_' || std::isalnum(letter); });
  return outline.reduction ? name + "_reduce" : name;
}

/// The producer's text, after the function that it hands its results to.
std::string withEpilogue(const Outline &outline, const DeviceState &device) {
  const std::vector<std::string> list = parameters(outline);
  std::vector<std::string> arguments(list.size());
  std::ranges::transform(list, arguments.begin(),
                         [](const std::string &text) { return text.substr(text.find_last_of(" *") + 1); });
  std::vector<size_t> outer(std::max<size_t>(outline.axes, 1) - 1);
  std::iota(outer.begin(), outer.end(), 1);
  const std::string place =
      fmt::format("I d0 = {}column;\n{}", outer.empty() ? "row * fusedColumns + " : "", split("row", outer));
  return fmt::format("#define FUSED_PARAMETERS {0}, I fusedColumns\n"
                     "#define FINISH(row, column, value) finish({1}, fusedColumns, row, column, value)\n"
                     "#define TARGET(row, column) target({1}, fusedColumns, row, column)\n#define ENTRY {2}\n"
                     "void finish(FUSED_PARAMETERS, I row, I column, {3} produced) {{\n{4}{5}{6}}}\n"
                     "global void *target(FUSED_PARAMETERS, I row, I column) {{\n{4}return {7} + ({8});\n}}\n"
                     "#pragma OPENCL FP_CONTRACT ON\n{9}",
                     fmt::join(list, ", "), fmt::join(arguments, ", "), kernelName(outline),
                     computeType(*outline.producer->dtype), place, statements(outline),
                     storeResult(outline, variable(outline.result)), pointer(outline.resultPointer),
                     indexOf(outline, outline.accesses - 1), sourceOf(*outline.producer, device));
}

} // namespace

std::string sourceOf(const Recipe &recipe, const DeviceState &device) {
  std::string source = recipe.dtype ? arithmeticOn(*recipe.dtype) : "";
  // A user's kernel, which names its entry, keeps these names for itself.
  if (!recipe.entry) source += fmt::format("#define IS_CPU {:d}{}", device.isCpu, commonMacros);
  for (const auto &[name, values] : recipe.macros)
    source += fmt::format("#define {} {}\n", name, fmt::join(values, ", "));
  return source + recipe.text;
}

/// Contraction is off so that fusing changes no result.
std::string sourceOf(const Outline &outline, const DeviceState &device) {
  TypeSet types;
  for (const Outline::Step &step : outline.steps) types.add(step.dtype);
  const std::string start = fmt::format("#pragma OPENCL FP_CONTRACT OFF\ntypedef {} I;\n{}{}",
                                        outline.isLarge ? "long" : "int", types.prelude(device), functions(outline));
  if (outline.producer) return start + withEpilogue(outline, device);
  return fmt::format("{}kernel void {}({}) {{\n{}}}\n", start, kernelName(outline),
                     fmt::join(parameters(outline), ", "),
                     outline.reduction ? reductionBody(outline, *outline.reduction) : elementwiseBody(outline));
}

} // namespace weft::tensor::detail
