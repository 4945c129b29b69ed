// Heat spreads over a grid, of which each of two devices has half. After each step they swap one row, and the runtime
// moves only those rows between their memories. Try it with WEFT_DEVICES="cpu cpu-discrete".
#include "example.h"

namespace {

constexpr size_t width = 512, halfHeight = 256, rowBytes = width * sizeof(int);
constexpr int steps = 100;

/// A half has a row above and a row below those that it computes. Whole numbers make the check exact.
constexpr const char *source = R"(
kernel void spread(global const int *in, global int *out) {
  int width = get_global_size(0), x = get_global_id(0), row = get_global_id(1) * width;
  int sides = in[row + max(x - 1, 0)] + in[row + min(x + 1, width - 1)];
  out[row + x] = (4 * in[row + x] + sides + in[row - width + x] + in[row + width + x]) / 8;
})";

using Grid = std::vector<int>;

Grid spreadOnHost(Grid in) {
  Grid out = in;
  for (int step = 0; step < steps; ++step, in.swap(out))
    for (size_t at = width; at < in.size() - width; ++at) {
      int sides = in[at - (at % width != 0)] + in[at + (at % width != width - 1)];
      out[at] = (4 * in[at] + sides + in[at - width] + in[at + width]) / 8;
    }
  return in;
}

struct Half {
  cl::CommandQueue queue;
  std::array<cl::Buffer, 2> grids;
};

bool spreadAndCheck() {
  std::vector<cl::Device> devices = allDevices();
  if (devices.size() < 2) throw std::runtime_error("it takes two devices, as WEFT_DEVICES=\"cpu cpu-discrete\" gives");
  cl::Context context({devices[0], devices[1]});
  cl::KernelFunctor<cl::Buffer, cl::Buffer> spread(build(context, source), "spread");

  Grid start(width * (2 * halfHeight + 2));
  for (size_t at = 0; at < start.size(); ++at) start[at] = static_cast<int>(at * at % 1'000'003);
  std::array<Half, 2> halves;
  for (size_t side : {0, 1}) {
    halves[side].queue = {context, devices[side]};
    for (cl::Buffer &grid : halves[side].grids)
      grid = {context, CL_MEM_COPY_HOST_PTR, (halfHeight + 2) * rowBytes, &start[side * halfHeight * width]};
  }

  Grid result = start;
  double time = milliseconds([&] {
    auto &[upper, lower] = halves;
    std::vector<cl::Event> computed(2), swapped;
    for (int step = 0; step < steps; ++step) {
      size_t in = step % 2, out = 1 - in;
      for (size_t side : {0, 1})
        computed[side] = spread({halves[side].queue, swapped, {0, 1}, {width, halfHeight}, cl::NullRange},
                                halves[side].grids[in], halves[side].grids[out]);
      swapped.assign(2, {});
      upper.queue.enqueueCopyBuffer(lower.grids[out], upper.grids[out], rowBytes, (halfHeight + 1) * rowBytes, rowBytes,
                                    &computed, &swapped[0]);
      lower.queue.enqueueCopyBuffer(upper.grids[out], lower.grids[out], halfHeight * rowBytes, 0, rowBytes, &computed,
                                    &swapped[1]);
    }
    for (size_t side : {0, 1})
      halves[side].queue.enqueueReadBuffer(halves[side].grids[steps % 2], CL_TRUE, rowBytes, halfHeight * rowBytes,
                                           &result[(side * halfHeight + 1) * width]);
  });
  fmt::print("{} steps on {} and {}: {:.1f} ms\n", steps, devices[0].getInfo<CL_DEVICE_NAME>(),
             devices[1].getInfo<CL_DEVICE_NAME>(), time);
  return result == spreadOnHost(start);
}

} // namespace

int main() { return runExample(spreadAndCheck); }
