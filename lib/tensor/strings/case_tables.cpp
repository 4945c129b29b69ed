// A step of the build. It prints a string of OpenCL C with the code points that have another case, each beside that.
#include <utf8proc.h>

#include <cstdio>
#include <initializer_list>

int main() {
  std::puts("R\"tables(");
  for (auto *map : {utf8proc_tolower, utf8proc_toupper}) {
    std::printf("#if UPPER == %d\nconstant uint pairs[][2] = {\n", map == utf8proc_toupper);
    for (utf8proc_int32_t point = 0; point < 0x110000; ++point)
      if (map(point) != point) std::printf("{%d,%d},", point, map(point));
    std::puts("};\n#endif");
  }
  std::puts(")tables\"");
  return std::fflush(stdout);
}
