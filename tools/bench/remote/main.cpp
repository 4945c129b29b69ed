// Measures the remote driver through a weftd on loopback, beside bare TLS in the same run. See doc/remote.md.
#include "bench/opencl.h"
#include "bench/remote/bare_tls.h"
#include "bench/remote/local_server.h"
#include "bench/remote/relay.h"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <numeric>

namespace {

using namespace weft::bench;
using Work = std::function<void()>;

constexpr size_t items = 256, streamedLaunches = 1000;
constexpr std::chrono::milliseconds addedLatency{10};

/// The two take turns, so that a slow spell of the machine affects both. Returns the median of each, in seconds.
std::pair<double, double> compare(const Work &ours, const Work &bare, double seconds) {
  constexpr size_t turns = 5;
  std::array<std::array<double, turns>, 2> times{};
  for (size_t turn = 0; turn < turns; ++turn)
    for (size_t side : {0, 1})
      times[side][turn] = medianOf([&] { return secondsFor(side ? bare : ours); }, seconds / turns);
  for (auto &side : times) std::ranges::sort(side);
  return {times[0][turns / 2], times[1][turns / 2]};
}

/// Counts its launches on the device, and checks the count.
struct Client {
  explicit Client(const cl::Device &device) : context(device), queue(context) {
    kernel.setArg(0, counts);
    queue.enqueueFillBuffer(counts, 0, 0, sizeof values);
  }

  void launch() {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, items);
    ++launches;
  }

  void check() {
    queue.enqueueReadBuffer(counts, CL_TRUE, 0, sizeof values, values.data());
    if (std::ranges::count(values, launches) != items) throw std::runtime_error("a launch was lost or ran twice");
  }

  cl::Context context;
  cl::CommandQueue queue;
  cl::Kernel kernel{cl::Program(context, "kernel void count(global uint *x) { x[get_global_id(0)]++; }", true),
                    "count"};
  std::array<cl_uint, items> values{};
  cl::Buffer counts{context, CL_MEM_READ_WRITE, sizeof values};
  cl_uint launches = 0;
};

void printTime(const char *name, std::pair<double, double> times) {
  auto [ours, bare] = times;
  fmt::print("{:<36}{:>10.1f} us{:>10.1f} us{:>9.2f} round trips\n", name, ours * 1e6, bare * 1e6, ours / bare);
}

void printRate(const char *name, size_t transferBytes, std::pair<double, double> times) {
  auto [ours, bare] = times;
  fmt::print("{:<36}{:>8.0f} MB/s{:>8.0f} MB/s{:>9.0f}% of the stream\n", name, transferBytes / ours / 1e6,
             transferBytes / bare / 1e6, 100 * bare / ours);
}

void measureNearby(Client client, BareTls bare, size_t transferBytes, double seconds) {
  auto launches = [&](size_t count) {
    return [&client, count] {
      for (size_t index = 0; index < count; ++index) client.launch();
      client.queue.finish();
    };
  };
  Work echo = [&] { bare.echo(); };
  printTime("launch and wait", compare(launches(1), echo, seconds));
  printTime("1,000 launches, then wait", compare(launches(streamedLaunches), echo, seconds));
  client.check();

  std::vector<char> sent(transferBytes), received(transferBytes), spare(transferBytes);
  std::iota(sent.begin(), sent.end() - 1, 0);
  cl::Buffer large(client.context, CL_MEM_READ_WRITE, transferBytes);
  printRate("large write", transferBytes,
            compare([&] { client.queue.enqueueWriteBuffer(large, CL_TRUE, 0, transferBytes, sent.data()); },
                    [&] { bare.upload(sent); }, seconds));
  printRate("large read", transferBytes,
            compare([&] { client.queue.enqueueReadBuffer(large, CL_TRUE, 0, transferBytes, received.data()); },
                    [&] { bare.download(spare); }, seconds));
  if (sent != received) throw std::runtime_error("a transfer changed its bytes");
}

void measureDistant(Client client, BareTls bare, double seconds) {
  Work step = [&] {
    client.queue.enqueueWriteBuffer(client.counts, CL_FALSE, 0, sizeof client.values, client.values.data());
    client.launch();
    client.check();
  };
  printTime("write, launch and read, 10 ms away", compare(step, [&] { bare.echo(); }, seconds));
}

int run(int argc, char **argv) {
  double seconds = 1;
  size_t megabytes = 256;
  std::string fabric;
  CLI::App app("Measures Weft's remote driver on loopback, beside bare TLS. Weft must be the only OpenCL platform.");
  app.add_option("--seconds", seconds, "How long to time each figure")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 3600.0));
  app.add_option("--megabytes", megabytes, "The size of a large transfer")
      ->capture_default_str()
      ->check(CLI::Range(1, 4096));
  app.add_option("--fabric", fabric, "Send large transfers over this provider of libfabric, such as shm");
  CLI11_PARSE(app, argc, argv);

  std::string name = std::filesystem::temp_directory_path() / "weft-bench-XXXXXX";
  if (!mkdtemp(name.data())) throw std::runtime_error("cannot make a folder in " + name);
  std::shared_ptr<void> removal(nullptr, [&](void *) { std::filesystem::remove_all(name); });
  BareServer bare(megabytes << 20);
  LocalServer server(name, {"--fabric", fabric});
  setenv("WEFT_REMOTE_FABRIC", fabric.c_str(), 1);
  Relay distantBare(bare.port(), addedLatency / 2), distantServer(server.port(), addedLatency / 2);
  useServers(name, onLoopback(server.port()) + "/0," + onLoopback(distantServer.port()) + "/0");
  std::vector<cl::Device> devices;
  cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &devices);
  if (devices.size() != 2)
    throw std::runtime_error("the first platform is not Weft, or WEFT_LOG=1 tells what went wrong");

  fmt::print("{:<36}{:>13}{:>13}\n", "", "Weft", "bare TLS");
  measureNearby(Client(devices[0]), BareTls(connectTo(bare.port()), false), megabytes << 20, seconds);
  measureDistant(Client(devices[1]), BareTls(connectTo(distantBare.port()), false), seconds);
  return EXIT_SUCCESS;
}

} // namespace

int main(int argc, char **argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "weft-remote-bench: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
