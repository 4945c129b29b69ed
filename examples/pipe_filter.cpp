// A producer and a consumer that are joined by a pipe. The producer throws darts at a square, and passes on those that
// hit the circle in it. The consumer takes them until the pipe is empty, and adds up their scores.
#include "example.h"

#include <cmath>
#include <numeric>

namespace {

constexpr cl_uint darts = 1 << 22, consumers = 1 << 12;
constexpr int rounds = 5;

constexpr const char *source = R"(
kernel void produce(write_only pipe int2 hits) {
  uint dart = get_global_id(0);
  int2 place = (int2)(dart * 2654435761u >> 17, dart * 2246822519u >> 17);
  if (place.x * place.x + place.y * place.y < 1 << 30) write_pipe(hits, &place);
}

kernel void consume(read_only pipe int2 hits, global ulong *scores) {
  ulong score = 0;
  for (int2 place; read_pipe(hits, &place) == 0;) score += place.x ^ place.y;
  scores[get_global_id(0)] = score;
})";

cl_ulong scoreOnHost() {
  cl_ulong score = 0;
  for (cl_uint dart = 0; dart < darts; ++dart) {
    const cl_uint x = dart * 2654435761U >> 17, y = dart * 2246822519U >> 17;
    if (x * x + y * y < 1U << 30) score += x ^ y;
  }
  return score;
}

bool throwAndCheck() {
  cl::Device device = allDevices().front();
  cl::Context context(device);
  cl::CommandQueue queue(context, device);
  const cl::Program program = build(context, source, "-cl-std=CL3.0");
  cl::KernelFunctor<cl::Pipe> produce(program, "produce");
  cl::KernelFunctor<cl::Pipe, cl::Buffer> consume(program, "consume");

  std::vector<cl_ulong> result(consumers);
  cl::Buffer scores(context, 0, consumers * sizeof(cl_ulong));
  double best = HUGE_VAL;
  for (int round = 0; round < rounds; ++round) {
    // On Intel's runtime, a pipe that has been read while empty gives no more packets.
    const cl::Pipe hits(context, sizeof(cl_int2), darts);
    best = std::min(best, milliseconds([&] {
                      produce({queue, darts}, hits);
                      consume({queue, consumers}, hits, scores).wait();
                    }));
  }
  queue.enqueueReadBuffer(scores, CL_TRUE, 0, consumers * sizeof(cl_ulong), result.data());
  fmt::print("{} darts on {}: {:.1f} ms\n", darts, device.getInfo<CL_DEVICE_NAME>(), best);
  return std::reduce(result.begin(), result.end()) == scoreOnHost();
}

} // namespace

int main() { return runExample(throwAndCheck); }
