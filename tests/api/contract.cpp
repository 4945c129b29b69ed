#include "api/contract.h"

namespace weft::test {
namespace {

/// Tests run on the driver that WEFT_TEST_DRIVER names, beside the CPU's, or else on the CPU's two.
const char *const testedDriver = std::getenv("WEFT_TEST_DRIVER");
const std::string others =
    testedDriver ? std::string(testedDriver) + " " + testedDriver : "cpu, cpu-discrete cpu-discrete";
const int chosenDevices = setenv("WEFT_DEVICES", ("cpu " + others).c_str(), 1);
// Enough compute units to partition, on any machine.
const int chosenThreads = setenv("WEFT_CPU_THREADS", "4", 1);

std::string nameOf(const testing::TestParamInfo<Subject> &info) { return info.param.name; }

std::vector<Subject> singles() {
  if (testedDriver) return {{"Driver", {1}}};
  return {{"Cpu", {0}}, {"Discrete", {2}}};
}

std::vector<Subject> pairs() {
  if (testedDriver) return {{"CpuAndDriver", {0, 1}}, {"DriverAndCpu", {1, 0}}, {"Driver", {1, 2}}};
  return {{"Cpu", {0, 1}}, {"Mixed", {0, 2}}, {"Discrete", {2, 3}}};
}

INSTANTIATE_TEST_SUITE_P(On, Contract, testing::ValuesIn(singles()), nameOf);
INSTANTIATE_TEST_SUITE_P(On, TwoDevices, testing::ValuesIn(pairs()), nameOf);

/// Never destroyed, because a context may outlive its test.
struct Heard {
  std::mutex mutex;
  std::string text;
} &heard = *new Heard;

void hear(const char *message, const void *, size_t, void *) {
  std::lock_guard lock(heard.mutex);
  heard.text.append(message).append("\n");
}

std::vector<cl::Device> devicesOf(const Subject &subject) {
  std::vector<cl::Device> all, chosen;
  cl::Platform::getDefault().getDevices(CL_DEVICE_TYPE_ALL, &all);
  chosen.reserve(subject.devices.size());
  for (size_t index : subject.devices) chosen.push_back(all.at(index));
  return chosen;
}

} // namespace

Fixture::Fixture()
    : devices(devicesOf(GetParam())), device(devices.front()), context(devices, nullptr, hear), queue(context, device) {
  std::lock_guard lock(heard.mutex);
  heard.text.clear();
}

bool Fixture::offers(const char *extension) const {
  return (device.getInfo<CL_DEVICE_EXTENSIONS>() + ' ').find(std::string(extension) + ' ') != std::string::npos;
}

cl::Program Fixture::build(const std::string &source, const std::string &options) const {
  cl::Program program(context, source);
  if (codeOf([&] { program.build(options.c_str()); }) != CL_SUCCESS)
    throw std::runtime_error(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
  return program;
}

cl::Kernel Fixture::kernel(const std::string &source, const std::string &options) const {
  return {build(source, options), "test"};
}

cl::Buffer Fixture::buffer(Ints contents, cl_mem_flags flags) const {
  return {context, flags | CL_MEM_COPY_HOST_PTR, contents.size() * sizeof(int), contents.data()};
}

Ints Fixture::read(const cl::Buffer &buffer) const {
  Ints contents(buffer.getInfo<CL_MEM_SIZE>() / sizeof(int));
  queue.enqueueReadBuffer(buffer, CL_TRUE, 0, contents.size() * sizeof(int), contents.data());
  return contents;
}

Ints Fixture::resultOf(const cl::Program &program, size_t items) const {
  cl::Buffer out = buffer(Ints(items));
  cl::Kernel kernel(program, "test");
  kernel.setArg(0, out);
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, items);
  return read(out);
}

std::string Fixture::messages() const {
  std::lock_guard lock(heard.mutex);
  return heard.text;
}

} // namespace weft::test
