#include "bench/case.h"

#include <fmt/core.h>

#include <cmath>
#include <memory>

namespace weft::bench {

size_t Case::bytes() const {
  size_t total = 0;
  for (const Argument &argument : arguments) {
    if (const auto *input = std::get_if<Input>(&argument)) total += input->bytes.size();
    if (const auto *image = std::get_if<Image>(&argument)) total += image->texels.size();
    if (const auto *output = std::get_if<Output>(&argument)) total += output->bytes;
  }
  return total;
}

template <class Element>
Output compareWith(std::vector<Element> expected, int records, int width, Strictness strictness) {
  double tolerance = std::is_integral_v<Element> ? 0 : strictness.tolerance;
  double typical =
      std::sqrt(sum(expected.size(), [&](int i) { return 1.0 * expected[i] * expected[i]; }) / expected.size());
  auto shared = std::make_shared<const std::vector<Element>>(std::move(expected));

  auto findFault = [=](const void *contents) -> std::string {
    const Element *next = shared->data();
    size_t faults = 0;
    std::string first;
    for (int record = 0; record < records; record = strictness.nextRecord(record, records))
      for (int index = record * width; index < (record + 1) * width; ++index) {
        double got = static_cast<const Element *>(contents)[index], wanted = *next++;
        if (std::abs(got - wanted) <= tolerance * (std::abs(wanted) + typical)) continue;
        if (faults++ == 0) first = fmt::format("element {} is {}, not {}", index, got, wanted);
      }
    if (faults <= strictness.outliers * shared->size()) return {};
    return fmt::format("{} of {} compared values differ; {}", faults, shared->size(), first);
  };
  return {sizeof(Element) * records * width, findFault};
}

template Output compareWith(std::vector<uint8_t>, int, int, Strictness);
template Output compareWith(std::vector<int32_t>, int, int, Strictness);
template Output compareWith(std::vector<uint32_t>, int, int, Strictness);
template Output compareWith(std::vector<float>, int, int, Strictness);
template Output compareWith(std::vector<double>, int, int, Strictness);

} // namespace weft::bench
