#include "devices/proxy/program.h"

#include "binary/compiler_client.h"
#include "devices/proxy/image.h"

#include <bit>
#include <cstring>

namespace weft::proxy {
namespace {

/// The macros that agree with what Weft reports of the device. Its version is 3.0, since it takes no SPIR-V. Some
/// drivers define no macro for an extension that adds nothing to the language.
std::string macrosOf(const driver::Capabilities &device) {
  std::string text = "#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ 300\n";
  for (const auto &[name, version] : device.extensions)
    if (name.ends_with("_query") || name.ends_with("_uuid") || name.ends_with("_info") ||
        name.ends_with("_from_buffer"))
      text += fmt::format("#ifndef {0}\n#define {0} 1\n#endif\n", name);
  return text;
}

} // namespace

Handle<cl_kernel> Code::createKernel() const {
  return vendor_.create("find a kernel", vendor_.api.clReleaseKernel, vendor_.api.clCreateKernel, program_.get(),
                        info_.name.c_str());
}

/// Any pointer may lead to any block.
void Code::nameSharedMemory() const {
  Vendor::Pointers present = vendor_.sharedPointers();
  if (present == named_) return;
  // Some drivers refuse an empty list, and keep the old one.
  if (present)
    vendor_.check(vendor_.api.clSetKernelExecInfo(kernel_.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                                  present->size() * sizeof(void *),
                                                  static_cast<const void *>(present->data())),
                  "name shared virtual memory");
  else
    kernel_ = createKernel();
  named_ = std::move(present);
}

/// From the CLK_* bits of OpenCL C.
cl_sampler Code::samplerFor(uint64_t bits) const {
  constexpr uint64_t normalized = 0x1, addressing = 0xE, linear = 0x20;
  constexpr std::array<cl_addressing_mode, 5> modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP,
                                                    CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT};
  Handle<cl_sampler> &sampler = samplers_[bits];
  if (!sampler)
    sampler = vendor_.create("make a sampler", vendor_.api.clReleaseSampler, vendor_.api.clCreateSampler,
                             vendor_.context, bits & normalized, modes.at((bits & addressing) / 2),
                             bits & linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
  return sampler.get();
}

void Code::enqueue(Steps &steps, const driver::Launch &launch) const {
  const cl_icd_dispatch &api = vendor_.api;
  nameSharedMemory();
  SmallVector<Handle<cl_mem>, 8> windows;
  std::map<const Image *, bool> writesImage;
  const driver::Binding *binding = launch.bindings.begin();
  const driver::Image *const *image = launch.images.begin();
  for (cl_uint index = 0; const ArgumentInfo &argument : info_.arguments) {
    const std::byte *bytes = launch.arguments.begin() + argument.offset;
    uint64_t value = 0;
    std::memcpy(&value, bytes, std::min<size_t>(argument.size, sizeof value));
    auto set = [&](size_t size, const void *data) { return api.clSetKernelArg(kernel_.get(), index, size, data); };
    auto setHandle = [&](const void *handle) { return set(sizeof handle, static_cast<const void *>(&handle)); };
    auto setBuffer = [&](const driver::Binding &bound) {
      if (!bound.memory || bound.memory->address())
        return value ? api.clSetKernelArgSVMPointer(kernel_.get(), index, std::bit_cast<void *>(value))
                     : setHandle(nullptr);
      windows.append(static_cast<const Memory *>(bound.memory)->window(bound.offset, bound.size));
      return setHandle(windows[windows.size() - 1].get());
    };
    cl_int code = CL_SUCCESS;
    switch (argument.kind) {
    case ArgumentKind::Value: code = set(argument.size, bytes); break;
    // Before OpenCL 3.1 it cannot be empty.
    case ArgumentKind::Local: code = set(std::max<uint64_t>(binding++->size, 1), nullptr); break;
    case ArgumentKind::Global:
    case ArgumentKind::Constant: code = setBuffer(*binding++); break;
    case ArgumentKind::Sampler: code = setHandle(samplerFor(value)); break;
    case ArgumentKind::Pipe:
    case ArgumentKind::Queue: code = CL_INVALID_ARG_VALUE; break;
    case ArgumentKind::Image:
      ++binding;
      writesImage[static_cast<const Image *>(*image++)] |= argument.access != ImageAccess::ReadOnly;
      code = set(sizeof value, &value);
    }
    vendor_.check(code, "set a kernel's argument");
    ++index;
  }

  const auto &[dimensions, offset, global, local] = launch.range;
  for (const auto &[used, isWritten] : writesImage) used->beforeLaunch(steps);
  steps.add("launch a kernel", api.clEnqueueNDRangeKernel, kernel_.get(), dimensions,
            offset == Extent{} ? nullptr : offset.data(), global.data(), local[0] ? local.data() : nullptr);
  for (const auto &[used, isWritten] : writesImage) used->afterLaunch(steps, isWritten);
}

Program::Program(const Vendor &vendor, const driver::Capabilities &device, std::shared_ptr<const Module> module)
    : vendor_(vendor), module_(std::move(module)) {
  const Handle<cl_program> program = build(macrosOf(device));
  code_.reserve(module_->kernels.size());
  for (const KernelInfo &info : module_->kernels) {
    size_t &largest = shapes_.emplace_back().maxGroupSize;
    vendor.check(vendor.api.clGetKernelWorkGroupInfo(code_.emplace_back(vendor, program, info).handle(), vendor.device,
                                                     CL_KERNEL_WORK_GROUP_SIZE, sizeof largest, &largest, nullptr),
                 "inspect a kernel");
  }
}

Handle<cl_program> Program::build(const std::string &macros) {
  const cl_icd_dispatch &api = vendor_.api;
  const Reply reply = askCompiler(SourceRequest{module_->bitcode});
  require(reply.outcome == Outcome::Success, CL_BUILD_PROGRAM_FAILURE, "{}", reply.log);
  std::vector<Handle<cl_program>> units;
  std::vector<cl_program> objects;
  for (const auto &[text, options] : reply.sources) {
    std::array parts{macros.c_str(), text.c_str()};
    units.push_back(vendor_.create("make a program", api.clReleaseProgram, api.clCreateProgramWithSource,
                                   vendor_.context, parts.size(), parts.data(), nullptr));
    cl_program unit = objects.emplace_back(units.back().get());
    note(unit, reply.sources.size() == 1
                   ? api.clBuildProgram(unit, 0, nullptr, options.c_str(), nullptr, nullptr)
                   : api.clCompileProgram(unit, 0, nullptr, options.c_str(), 0, nullptr, nullptr, nullptr, nullptr));
  }
  if (units.size() == 1) return units.front();
  cl_int code = CL_SUCCESS;
  cl_program linked =
      api.clLinkProgram(vendor_.context, 0, nullptr, "", objects.size(), objects.data(), nullptr, nullptr, &code);
  Handle<cl_program> owner = linked ? Handle<cl_program>(linked, api.clReleaseProgram) : nullptr;
  note(linked, code);
  return owner;
}

void Program::note(cl_program program, cl_int code) {
  if (program) log_ += queryText(vendor_.api.clGetProgramBuildInfo, program, vendor_.device, CL_PROGRAM_BUILD_LOG);
  require(code == CL_SUCCESS, CL_BUILD_PROGRAM_FAILURE, "the device's own compiler failed with error {}:\n{}", code,
          log_);
}

std::vector<size_t> Program::answer(const driver::SubGroupQuery &query) {
  const cl_icd_dispatch &api = vendor_.api;
  // The table of a driver before OpenCL 2.1 ends before the function without the suffix.
  const bool isCore = queryText(api.clGetDeviceInfo, vendor_.device, CL_DEVICE_VERSION) >= "OpenCL 2.1";
  std::vector<size_t> results(query.results);
  vendor_.check((isCore ? api.clGetKernelSubGroupInfo : api.clGetKernelSubGroupInfoKHR)(
                    code_.at(query.kernel).handle(), vendor_.device, query.name, query.input.size() * sizeof(size_t),
                    query.input.empty() ? nullptr : query.input.data(), results.size() * sizeof(size_t), results.data(),
                    nullptr),
                "ask about sub-groups");
  return results;
}

} // namespace weft::proxy
