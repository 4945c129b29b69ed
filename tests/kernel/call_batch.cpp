#include "kernel/call_batch.h"

#include "harness/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <regex>

namespace weft::test {
namespace {

constexpr size_t largestVector = 16;
constexpr size_t batchGroupSize = 64;

} // namespace

bool Expected::accepts(Number result) const {
  if (tolerance == infinity) return true;
  if (std::isnan(value)) return std::isnan(result);
  if (tolerance == 0) return result == value && std::signbit(result) == std::signbit(value);
  return result == value || std::abs(result - value) <= tolerance;
}

Operands edgesAndRandom(const ScalarType &type) {
  constexpr size_t randomCount = 500;
  Operands operands{type.random(randomCount, 1), type.random(randomCount, 2), type.random(randomCount, 3)};
  std::vector<Number> edges = type.edges();
  for (Number c : edges)
    for (Number b : edges)
      for (Number a : edges) {
        operands[0].push_back(a);
        operands[1].push_back(b);
        operands[2].push_back(c);
      }
  return operands;
}

std::string sizeSuffix(int size) { return size == 1 ? "" : std::to_string(size); }

bool deviceOffers(std::string_view name) {
  cl::Device device = cl::Device::getDefault();
  auto isNamed = [&](const cl_name_version &entry) { return entry.name == name; };
  return std::ranges::any_of(device.getInfo<CL_DEVICE_EXTENSIONS_WITH_VERSION>(), isNamed) ||
         std::ranges::any_of(device.getInfo<CL_DEVICE_OPENCL_C_FEATURES>(), isNamed);
}

bool deviceOffers(const ScalarType &type) { return type.name != halfType.name || deviceOffers("cl_khr_fp16"); }

bool flushesDenormals(const ScalarType &type) {
  static const bool flushes = !(cl::Device::getDefault().getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_DENORM);
  return flushes && type.name == floatType.name;
}

void ForEachType::SetUp() {
  if (!deviceOffers(GetParam())) GTEST_SKIP() << "the device has no " << GetParam();
}

CallBatch::CallBatch(const ScalarType &type, Operands operands)
    : type(type), operands(std::move(operands)),
      itemCount((this->operands[0].size() + batchGroupSize - 1) / batchGroupSize * batchGroupSize) {
  for (std::vector<Number> &list : this->operands) {
    list.resize(itemCount + largestVector);
    for (Number &value : list)
      if (flushesDenormals(type) && std::abs(value) < type.leastNormal()) value = std::copysign(0, value);
  }
}

void CallBatch::append(const std::string &call, const ScalarType &result, int size,
                       std::function<Expected(size_t, int)> reference) {
  calls.push_back({call, result, size, std::move(reference), resultBytes});
  resultBytes += itemCount * size * result.bytes();
}

void CallBatch::add(const std::string &call, const ScalarType &result, int size,
                    std::function<Expected(Vectors, int)> reference) {
  append(call, result, size, [this, reference = std::move(reference)](size_t item, int element) {
    return reference({&operands[0][item], &operands[1][item], &operands[2][item]}, element);
  });
}

void CallBatch::addElementwise(const std::string &call, const ScalarType &result,
                               const std::function<Expected(Number, Number, Number)> &reference, const Sizes &sizes) {
  static const std::regex placeholder("#");
  std::vector<Expected> expected;
  expected.reserve(operands[0].size());
  for (size_t i = 0; i < operands[0].size(); ++i)
    expected.push_back(reference(operands[0][i], operands[1][i], operands[2][i]));
  for (int size : sizes)
    append(std::regex_replace(call, placeholder, sizeSuffix(size)), result, size,
           [expected](size_t item, int element) { return expected[item + element]; });
}

std::string CallBatch::source() const {
  std::string text = fmt::format(
      "kernel void test(global char *results, global {0} *as, global {0} *bs, global {0} *cs, global {0} *scratch) {{\n"
      "  size_t i = get_global_id(0);\n"
      "  {0} a = as[i], b = bs[i], c = cs[i];\n",
      type.name);
  for (int size : vectorSizes)
    for (char operand : {'a', 'b', 'c'})
      text += fmt::format("  {0}{1} {2}{1} = vload{1}(0, {2}s + i);\n", type.name, size, operand);
  for (const Call &call : calls) {
    std::string place = fmt::format("(global {} *)(results + {})", call.result.name, call.offset);
    text += call.size == 1 ? fmt::format("  ({})[i] = {};\n", place, call.text)
                           : fmt::format("  vstore{}({}, i, {});\n", call.size, call.text, place);
  }
  return text + "}\n";
}

void CallBatch::compare(const Call &call, const std::byte *results) const {
  for (size_t item = 0; item < itemCount; ++item)
    for (int element = 0; element < call.size; ++element, results += call.result.bytes()) {
      Number result = call.result.read(results);
      Expected expected = call.reference(item, element);
      // A result is flushed before it is rounded.
      if (flushesDenormals(call.result) && result == 0 && expected.value != 0 &&
          std::abs(expected.value) <= call.result.leastNormal())
        continue;
      size_t i = item + element;
      ASSERT_TRUE(expected.accepts(result))
          << fmt::format("element {} of {} is {}, not {}, for the {} operands {}, {}, {}", element, call.text, result,
                         expected.value, type.name, operands[0][i], operands[1][i], operands[2][i]);
    }
}

void CallBatch::check(const std::string &definitions) const {
  Device device;
  std::vector<std::byte> results(resultBytes);
  device.run(device.build("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + definitions + source(), "-cl-std=CL3.0"),
             itemCount, batchGroupSize, results, type.pack(operands[0]), type.pack(operands[1]), type.pack(operands[2]),
             std::vector<std::byte>(itemCount * type.bytes()));
  for (const Call &call : calls) compare(call, &results[call.offset]);
}

} // namespace weft::test
