// Conjugates a complex tensor in place, with an expression of OpenCL C in which each element is a float2.
#include <weft/tensors.h>

#include <iostream>

int main() try {
  using namespace weft::tensor;
  Tensor numbers = arange(6).view({2, 3}) * std::complex(1.0, 2.0), expected = conj(numbers);
  numbers.transform_("(float2)(x.x, -x.y)");
  std::cout << numbers << "\n";
  return equal(numbers, expected) ? 0 : 1;
} catch (const std::exception &error) {
  std::cerr << "conjugate: " << error.what() << "\n";
  return 1;
}
