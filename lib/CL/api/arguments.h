// Checked changes to what a kernel is launched with.
#pragma once

#include "CL/api/checks.h"

namespace weft {

const ArgumentInfo &argumentAt(const Kernel &kernel, cl_uint index);

// As clSetKernelArg, clSetKernelArgSVMPointer and clSetKernelExecInfo.
void setArgument(Kernel &kernel, cl_uint index, size_t size, const void *value);
void setSharedPointer(Kernel &kernel, cl_uint index, const void *pointer);
void setExecutionInfo(Kernel &kernel, cl_uint name, size_t size, const void *value);

} // namespace weft
