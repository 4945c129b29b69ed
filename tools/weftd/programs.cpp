#include "weftd/programs.h"

#include "binary/compiler_protocol.h"
#include "devices/remote/wire/limits.h"

namespace weftd {
namespace {

class Builder {
public:
  explicit Builder(const cl::Context &context)
      : context_(context), device_(context.getInfo<CL_CONTEXT_DEVICES>().at(0)) {}

  cl::Program fromBinary(const Bytes &binary) {
    return built(cl::Program(context_, {device_}, {{binary.begin(), binary.end()}}), "");
  }

  cl::Program fromSource(const std::vector<weft::SourceUnit> &units) {
    if (units.size() == 1) return built(cl::Program(context_, units[0].text), units[0].options);
    std::vector<cl::Program> objects;
    for (const auto &[text, options] : units) {
      const cl::Program &object = objects.emplace_back(context_, text);
      note(object, clCompileProgram(object(), 0, nullptr, options.c_str(), 0, nullptr, nullptr, nullptr, nullptr));
    }
    cl_int code = CL_SUCCESS;
    cl::Program linked(
        clLinkProgram(context_(), 0, nullptr, "", objects.size(), &objects.at(0)(), nullptr, nullptr, &code));
    note(linked, code);
    return linked;
  }

  const cl::Device &device() const { return device_; }
  std::string log;

private:
  cl::Program built(cl::Program program, const std::string &options) {
    note(program, clBuildProgram(program(), 0, nullptr, options.c_str(), nullptr, nullptr));
    return program;
  }

  void note(const cl::Program &program, cl_int code) {
    if (program()) log += program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_);
    log.resize(std::min<size_t>(log.size(), limits::messageBytes / 4));
    require(code == CL_SUCCESS, CL_BUILD_PROGRAM_FAILURE, "the build failed with error {}:\n{}", code, log);
  }

  const cl::Context &context_;
  const cl::Device device_;
};

} // namespace

Program build(const cl::Context &context, const weft::driver::Capabilities &device, const Load &request,
              const Bytes &payload) {
  Builder builder(context);
  cl::Program built = device.needsSource ? builder.fromSource(decode<std::vector<weft::SourceUnit>>(payload))
                                         : builder.fromBinary(payload);
  Program program{.loaded = {builder.log}};
  for (const weft::KernelInfo &info : request.kernels) {
    cl::Kernel kernel(built, info.name.c_str());
    size_t subGroupSize = 0;
    if (device.maxSubGroups)
      check(clGetKernelSubGroupInfo(kernel(), builder.device()(), CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                    sizeof(size_t), &device.maxGroupSize, sizeof subGroupSize, &subGroupSize, nullptr),
            "asking for the size of sub-groups");
    program.loaded.kernels.push_back(
        {kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(builder.device()), static_cast<uint32_t>(subGroupSize)});
    program.kernels.push_back({info, kernel});
  }
  return program;
}

} // namespace weftd
