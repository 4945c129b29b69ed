#include "CL/api/answer.h"
#include "CL/api/checks.h"
#include "CL/api/guard.h"

using namespace weft;

namespace {

using Notify = void(CL_CALLBACK *)(cl_program, void *);

/// No list means all of `allowed`.
Devices chosenDevices(cl_uint count, const cl_device_id *handles, const Devices &allowed) {
  return optionalList(count, handles, "devices").empty() ? allowed : resolveDevices({handles, count}, allowed);
}

void requireSpirv(const Devices &devices) {
  require(std::ranges::any_of(devices, &Device::takesSpirv), CL_INVALID_OPERATION,
          "no device supports SPIR-V: that takes one of Weft's own, and a Weft that was built with the translator");
}

std::string optionText(const char *options) { return options ? options : ""; }

/// The callback hears of a failed build as well as of a good one.
void conclude(const std::optional<Error> &failure, cl_program handle, Notify notify, void *userData) {
  if (notify) notify(handle, userData);
  if (failure) throw Error(*failure);
}

std::vector<EmbeddedHeader> embeddedHeaders(const Context &context, cl_uint count, const cl_program *programs,
                                            const char **names) {
  optionalList(count, programs, "headers");
  std::vector<EmbeddedHeader> headers;
  for (const char *name : optionalList(count, names, "header names")) {
    require(name, CL_INVALID_VALUE, "the name of header {} is null", headers.size());
    Ref<Program> header = resolveIn(context, programs[headers.size()]);
    require(header->origin() == Program::Origin::Source, CL_INVALID_OPERATION, "header {} has no source", name);
    headers.push_back({name, header->source()});
  }
  return headers;
}

ProgramBinary checkedBinary(const unsigned char *bytes, size_t size) {
  require(bytes && size, CL_INVALID_VALUE, "a binary is null or empty");
  return decodeBinary({reinterpret_cast<const char *>(bytes), size});
}

std::vector<size_t> binarySizes(Program &program) {
  std::vector<size_t> sizes;
  for (const Device *device : program.devices()) sizes.push_back(program.binaryFor(*device)->size());
  return sizes;
}

/// The value is an array of the application's pointers, of which null ones are skipped.
void writeBinaries(Program &program, const Answer &answer) {
  const Devices &devices = program.devices();
  auto *targets = static_cast<unsigned char **>(answer.reserve(devices.size() * sizeof(unsigned char *)));
  for (size_t index = 0; targets && index < devices.size(); ++index)
    if (targets[index]) std::ranges::copy(*program.binaryFor(*devices[index]), targets[index]);
}

cl_program_binary_type binaryType(const Build &build) {
  if (!build.module) return CL_PROGRAM_BINARY_TYPE_NONE;
  if (build.module->kind == ModuleKind::Object) return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  return build.module->kind == ModuleKind::Library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

} // namespace

cl_program clCreateProgramWithSource(cl_context handle, cl_uint count, const char **strings, const size_t *lengths,
                                     cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    requiredList(count, strings, "strings");
    std::string source;
    for (cl_uint index = 0; index < count; ++index) {
      require(strings[index], CL_INVALID_VALUE, "string {} is null", index);
      // Applications often count the terminator in a length.
      source.append(strings[index], strnlen(strings[index], lengths && lengths[index] ? lengths[index] : SSIZE_MAX));
    }
    return publish<cl_program>(makeRef<Program>(context, std::move(source)));
  });
}

cl_program clCreateProgramWithIL(cl_context handle, const void *bytes, size_t size, cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    requireSpirv(context.devices());
    require(bytes && size, CL_INVALID_VALUE, "the module is null or empty");
    return publish<cl_program>(makeRef<Program>(context, InspectRequest{{static_cast<const char *>(bytes), size}}));
  });
}

cl_int clSetProgramSpecializationConstant(cl_program handle, cl_uint id, size_t size, const void *value) {
  return guard(handle, [&](Program &program) {
    requireSpirv(program.devices());
    require(program.origin() == Program::Origin::Spirv, CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
    program.setConstant(id, size, value);
  });
}

cl_program clCreateProgramWithBinary(cl_context handle, cl_uint count, const cl_device_id *deviceHandles,
                                     const size_t *lengths, const unsigned char **bytes, cl_int *binaryStatus,
                                     cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    Devices devices = resolveDevices(requiredList(count, deviceHandles, "devices"), context.devices());
    require(devices.size() == count, CL_INVALID_DEVICE, "a device is listed twice");
    require(lengths && bytes, CL_INVALID_VALUE, "the binaries or their lengths are null");
    std::vector<ProgramBinary> binaries;
    std::optional<Error> failure;
    for (cl_uint index = 0; index < count; ++index) {
      cl_int code = CL_SUCCESS;
      try {
        binaries.push_back(checkedBinary(bytes[index], lengths[index]));
      } catch (const Error &error) {
        code = error.code();
        if (!failure) failure = error;
      }
      if (binaryStatus) binaryStatus[index] = code;
    }
    if (failure) throw Error(*failure);
    return publish<cl_program>(makeRef<Program>(context, devices, std::move(binaries)));
  });
}

cl_int clRetainProgram(cl_program handle) { return retain(handle); }

cl_int clReleaseProgram(cl_program handle) { return release(handle); }

cl_int clBuildProgram(cl_program handle, cl_uint count, const cl_device_id *deviceHandles, const char *options,
                      Notify notify, void *userData) {
  return guard(handle, [&](Program &program) {
    Devices devices = chosenDevices(count, deviceHandles, program.devices());
    checkCallback(notify, userData);
    conclude(program.build(devices, optionText(options)), handle, notify, userData);
  });
}

cl_int clCompileProgram(cl_program handle, cl_uint count, const cl_device_id *deviceHandles, const char *options,
                        cl_uint headerCount, const cl_program *headerPrograms, const char **headerNames, Notify notify,
                        void *userData) {
  return guard(handle, [&](Program &program) {
    Devices devices = chosenDevices(count, deviceHandles, program.devices());
    auto headers = embeddedHeaders(program.context(), headerCount, headerPrograms, headerNames);
    checkCallback(notify, userData);
    conclude(program.compile(devices, optionText(options), headers), handle, notify, userData);
  });
}

cl_program clLinkProgram(cl_context handle, cl_uint count, const cl_device_id *deviceHandles, const char *options,
                         cl_uint inputCount, const cl_program *inputHandles, Notify notify, void *userData,
                         cl_int *status) {
  // A link that fails still gives a program, which holds the log.
  cl_program linked = nullptr;
  cl_int code = guard(handle, [&](Context &context) {
    Devices devices = chosenDevices(count, deviceHandles, context.devices());
    std::vector<Ref<Program>> inputs;
    for (cl_program input : requiredList(inputCount, inputHandles, "programs"))
      inputs.push_back(resolveIn(context, input));
    checkCallback(notify, userData);
    Ref<Program> program = makeRef<Program>(context, devices);
    std::optional<Error> failure = program->link(inputs, optionText(options));
    if (failure && failure->code() != CL_LINK_PROGRAM_FAILURE) throw Error(*failure);
    linked = publish<cl_program>(program);
    conclude(failure, linked, notify, userData);
  });
  if (status) *status = code;
  return linked;
}

cl_int clGetProgramInfo(cl_program handle, cl_program_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](Program &program) {
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return answer.set<cl_uint>(program.referenceCount());
    case CL_PROGRAM_CONTEXT: return answer.set<cl_context>(handleOf<cl_context>(&program.context()));
    case CL_PROGRAM_NUM_DEVICES: return answer.set<cl_uint>(program.devices().size());
    case CL_PROGRAM_DEVICES: return answer.setArray<cl_device_id>(handlesOf(program.devices()));
    case CL_PROGRAM_SOURCE: return answer.setText(program.source());
    case CL_PROGRAM_IL: return answer.setArray<char>(program.spirv());
    case CL_PROGRAM_BINARY_SIZES: return answer.setArray<size_t>(binarySizes(program));
    case CL_PROGRAM_BINARIES: return writeBinaries(program, answer);
    case CL_PROGRAM_NUM_KERNELS: return answer.set<size_t>(program.executables().front().module->namedKernels().size());
    case CL_PROGRAM_KERNEL_NAMES: return answer.setNames(program.executables().front().module->namedKernels(), ";");
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      program.executables(); // Throws unless the program is built.
      return answer.set<cl_bool>(CL_FALSE);
    default: unknownQuery(name);
    }
  });
}

cl_int clGetProgramBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info name, size_t capacity,
                             void *value, size_t *size) {
  return guard(handle, [&](Program &program) {
    Build build = program.buildFor(*resolve(device));
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return answer.set<cl_build_status>(build.status);
    case CL_PROGRAM_BUILD_OPTIONS: return answer.setText(build.options);
    case CL_PROGRAM_BUILD_LOG: return answer.setText(build.log + (build.executable ? build.executable->log() : ""));
    case CL_PROGRAM_BINARY_TYPE: return answer.set<cl_program_binary_type>(binaryType(build));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return answer.set<size_t>(build.module ? build.module->globalBytes : 0);
    default: unknownQuery(name);
    }
  });
}
