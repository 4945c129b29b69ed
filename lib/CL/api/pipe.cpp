#include "CL/api/answer.h"
#include "CL/api/guard.h"

using namespace weft;

cl_mem clCreatePipe(cl_context handle, cl_mem_flags flags, cl_uint packetBytes, cl_uint maxPackets,
                    const cl_pipe_properties *properties, cl_int *status) {
  return guard(handle, status, [&](Context &context) {
    constexpr cl_mem_flags allowed = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    require(context.largest(&driver::Capabilities::hasPipes), CL_INVALID_OPERATION,
            "no device of the context supports pipes");
    require(!(flags & ~allowed), CL_INVALID_VALUE, "{:#x} has flags that a pipe cannot have", flags);
    require(!properties, CL_INVALID_VALUE, "pipes have no properties");
    require(packetBytes && packetBytes <= driver::pipeLimits.packetBytes && maxPackets, CL_INVALID_PIPE_SIZE,
            "a pipe needs packets of 1 to {} bytes, not {} packets of {}", driver::pipeLimits.packetBytes, maxPackets,
            packetBytes);
    require(maxPackets <= Pipe::mostPackets &&
                Pipe::bytesFor(packetBytes, maxPackets) <= context.largest(&driver::Capabilities::maxAllocationBytes),
            CL_MEM_OBJECT_ALLOCATION_FAILURE, "there is no room for {} packets of {} bytes", maxPackets, packetBytes);
    return publish<cl_mem>(makeRef<Pipe>(context, flags ? flags : allowed, packetBytes, maxPackets));
  });
}

cl_int clGetPipeInfo(cl_mem handle, cl_pipe_info name, size_t capacity, void *value, size_t *size) {
  return guard(handle, [&](MemoryObject &memory) {
    const Pipe &pipe = asPipe(memory);
    Answer answer(capacity, value, size);
    switch (name) {
    case CL_PIPE_PACKET_SIZE: return answer.set<cl_uint>(pipe.packetBytes);
    case CL_PIPE_MAX_PACKETS: return answer.set<cl_uint>(pipe.maxPackets);
    case CL_PIPE_PROPERTIES: return answer.setArray<cl_pipe_properties>({});
    default: unknownQuery(name);
    }
  });
}
