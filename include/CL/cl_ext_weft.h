/* The extensions that Weft has and that OpenCL headers lack, hide as provisional, or declare with an older ABI. This
 * file works beside old and new headers alike, in C11 and C++.
 *
 * Get each function from clGetExtensionFunctionAddressForPlatform, as a pointer to the type NAME_t. In headers from
 * before 2024, the NAME_fn types and cl_mutable_dispatch_config_khr do not match the revisions that Weft implements. */
#ifndef CL_EXT_WEFT_H
#define CL_EXT_WEFT_H

#include <CL/cl_ext.h>
#include <CL/cl_ext_weft_tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* cl_khr_command_buffer 0.9.8 */

typedef struct _cl_command_buffer_khr *cl_command_buffer_khr;
typedef struct _cl_mutable_command_khr *cl_mutable_command_khr;
typedef cl_uint cl_sync_point_khr;

#ifndef CL_COMMAND_COMMAND_BUFFER_KHR
#define CL_COMMAND_COMMAND_BUFFER_KHR 0x12A8
#define CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR 0x12A9
#define CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR 0x12AA
#define CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR (1 << 0)
#define CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR (1 << 2)
#define CL_COMMAND_BUFFER_FLAGS_KHR 0x1293
#define CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR (1 << 0)
#define CL_COMMAND_BUFFER_QUEUES_KHR 0x1294
#define CL_COMMAND_BUFFER_NUM_QUEUES_KHR 0x1295
#define CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR 0x1296
#define CL_COMMAND_BUFFER_STATE_KHR 0x1297
#define CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR 0x1298
#define CL_COMMAND_BUFFER_STATE_RECORDING_KHR 0
#define CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR 1
#define CL_INVALID_COMMAND_BUFFER_KHR (-1138)
#define CL_INVALID_SYNC_POINT_WAIT_LIST_KHR (-1139)
#define CL_INCOMPATIBLE_COMMAND_QUEUE_KHR (-1140)
#endif
#ifndef CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR
#define CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR (1 << 1)
#endif
#ifndef CL_COMMAND_BUFFER_CONTEXT_KHR
#define CL_COMMAND_BUFFER_CONTEXT_KHR 0x1299
#endif
#ifndef CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR
#define CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR 0x129A
#endif

typedef cl_command_buffer_khr CL_API_CALL clCreateCommandBufferKHR_t(cl_uint count, const cl_command_queue *queues,
                                                                     const cl_properties *properties, cl_int *status);
typedef cl_int CL_API_CALL clRetainCommandBufferKHR_t(cl_command_buffer_khr commands);
typedef cl_int CL_API_CALL clReleaseCommandBufferKHR_t(cl_command_buffer_khr commands);
typedef cl_int CL_API_CALL clFinalizeCommandBufferKHR_t(cl_command_buffer_khr commands);
typedef cl_int CL_API_CALL clEnqueueCommandBufferKHR_t(cl_uint count, cl_command_queue *queues,
                                                       cl_command_buffer_khr commands, cl_uint waitCount,
                                                       const cl_event *waits, cl_event *event);
typedef cl_int CL_API_CALL clGetCommandBufferInfoKHR_t(cl_command_buffer_khr commands, cl_uint name, size_t capacity,
                                                       void *value, size_t *size);

/* The parameters that each recording function starts and ends with. Those between are the enqueueing function's. */
#define CL_WEFT_RECORD_TO cl_command_buffer_khr commands, cl_command_queue queue, const cl_properties *properties
#define CL_WEFT_RECORD_AFTER                                                                                           \
  cl_uint waitCount, const cl_sync_point_khr *waits, cl_sync_point_khr *point, cl_mutable_command_khr *command

typedef cl_int CL_API_CALL clCommandBarrierWithWaitListKHR_t(CL_WEFT_RECORD_TO, CL_WEFT_RECORD_AFTER);
typedef cl_int CL_API_CALL clCommandCopyBufferKHR_t(CL_WEFT_RECORD_TO, cl_mem source, cl_mem target,
                                                    size_t sourceOffset, size_t targetOffset, size_t size,
                                                    CL_WEFT_RECORD_AFTER);
typedef cl_int CL_API_CALL clCommandCopyBufferRectKHR_t(CL_WEFT_RECORD_TO, cl_mem source, cl_mem target,
                                                        const size_t *sourceOrigin, const size_t *targetOrigin,
                                                        const size_t *extent, size_t sourceRowPitch,
                                                        size_t sourceSlicePitch, size_t targetRowPitch,
                                                        size_t targetSlicePitch, CL_WEFT_RECORD_AFTER);
typedef cl_int CL_API_CALL clCommandCopyBufferToImageKHR_t(CL_WEFT_RECORD_TO, cl_mem buffer, cl_mem image,
                                                           size_t offset, const size_t *origin, const size_t *extent,
                                                           CL_WEFT_RECORD_AFTER);
typedef cl_int CL_API_CALL clCommandCopyImageKHR_t(CL_WEFT_RECORD_TO, cl_mem source, cl_mem target,
                                                   const size_t *sourceOrigin, const size_t *targetOrigin,
                                                   const size_t *extent, CL_WEFT_RECORD_AFTER);
typedef cl_int CL_API_CALL clCommandCopyImageToBufferKHR_t(CL_WEFT_RECORD_TO, cl_mem image, cl_mem buffer,
                                                           const size_t *origin, const size_t *extent, size_t offset,
                                                           CL_WEFT_RECORD_AFTER);
typedef cl_int CL_API_CALL clCommandFillBufferKHR_t(CL_WEFT_RECORD_TO, cl_mem buffer, const void *pattern,
                                                    size_t patternSize, size_t offset, size_t size,
                                                    CL_WEFT_RECORD_AFTER);
typedef cl_int CL_API_CALL clCommandFillImageKHR_t(CL_WEFT_RECORD_TO, cl_mem image, const void *color,
                                                   const size_t *origin, const size_t *extent, CL_WEFT_RECORD_AFTER);
typedef cl_int CL_API_CALL clCommandNDRangeKernelKHR_t(CL_WEFT_RECORD_TO, cl_kernel kernel, cl_uint dimensions,
                                                       const size_t *offset, const size_t *global, const size_t *local,
                                                       CL_WEFT_RECORD_AFTER);
typedef cl_int CL_API_CALL clCommandSVMMemcpyKHR_t(CL_WEFT_RECORD_TO, void *target, const void *source, size_t size,
                                                   CL_WEFT_RECORD_AFTER);
typedef cl_int CL_API_CALL clCommandSVMMemFillKHR_t(CL_WEFT_RECORD_TO, void *pointer, const void *pattern,
                                                    size_t patternSize, size_t size, CL_WEFT_RECORD_AFTER);

/* cl_khr_command_buffer_multi_device 0.9.2 */

#ifndef CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR
#define CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR 0x0908
#define CL_COMMAND_BUFFER_PLATFORM_UNIVERSAL_SYNC_KHR (1 << 0)
#define CL_COMMAND_BUFFER_PLATFORM_REMAP_QUEUES_KHR (1 << 1)
#define CL_DEVICE_COMMAND_BUFFER_NUM_SYNC_DEVICES_KHR 0x12AB
#define CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR 0x12AC
#define CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR (1 << 4)
#define CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR (1 << 2)
#endif
#ifndef CL_COMMAND_BUFFER_PLATFORM_AUTOMATIC_REMAP_KHR
#define CL_COMMAND_BUFFER_PLATFORM_AUTOMATIC_REMAP_KHR (1 << 2)
#endif

typedef cl_command_buffer_khr CL_API_CALL clRemapCommandBufferKHR_t(cl_command_buffer_khr commands, cl_bool automatic,
                                                                    cl_uint queueCount, const cl_command_queue *queues,
                                                                    cl_uint commandCount,
                                                                    const cl_mutable_command_khr *originals,
                                                                    cl_mutable_command_khr *copies, cl_int *status);

/* cl_khr_command_buffer_mutable_dispatch 0.9.5 */

#ifndef CL_COMMAND_BUFFER_MUTABLE_KHR
#define CL_COMMAND_BUFFER_MUTABLE_KHR (1 << 1)
#define CL_INVALID_MUTABLE_COMMAND_KHR (-1141)
#define CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR 0x12B0
#define CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR 0x12B1
#define CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR (1 << 0)
#define CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR (1 << 1)
#define CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR (1 << 2)
#define CL_MUTABLE_DISPATCH_ARGUMENTS_KHR (1 << 3)
#define CL_MUTABLE_DISPATCH_EXEC_INFO_KHR (1 << 4)
#define CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR 0x12A0
#define CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR 0x12A1
#define CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR 0x12AD
#define CL_MUTABLE_DISPATCH_KERNEL_KHR 0x12A3
#define CL_MUTABLE_DISPATCH_DIMENSIONS_KHR 0x12A4
#define CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR 0x12A5
#define CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR 0x12A6
#define CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR 0x12A7
#endif
#ifndef CL_MUTABLE_DISPATCH_ASSERTS_KHR
#define CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B7
#define CL_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B8
#define CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR (1 << 0)
#endif
#ifndef CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR
#define CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR 0x12A2
#endif
#ifndef CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
#define CL_COMMAND_BUFFER_STATE_FINALIZED_KHR 2
#endif
/* Old headers have another value. */
#undef CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR
#define CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR 0

/* The layout of both cl_mutable_dispatch_arg_khr and cl_mutable_dispatch_exec_info_khr. */
typedef struct {
  cl_uint key; /* The argument's index, or the name of the information. */
  size_t size;
  const void *value;
} cl_mutable_dispatch_value_weft;

/* The layout of cl_mutable_dispatch_config_khr. Null and zero leave a part as it is. */
typedef struct {
  cl_mutable_command_khr command;
  cl_uint num_args, num_svm_args, num_exec_infos, work_dim;
  const cl_mutable_dispatch_value_weft *arg_list, *arg_svm_list, *exec_info_list;
  const size_t *global_work_offset, *global_work_size, *local_work_size;
} cl_mutable_dispatch_config_weft;

typedef cl_int CL_API_CALL clUpdateMutableCommandsKHR_t(cl_command_buffer_khr commands, cl_uint count,
                                                        const cl_uint *types, const void **changes);
typedef cl_int CL_API_CALL clGetMutableCommandInfoKHR_t(cl_mutable_command_khr command, cl_uint name, size_t capacity,
                                                        void *value, size_t *size);

/* cl_ext_buffer_device_address 1.0.2 */

#ifndef CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT
#define CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT 0x5000
#define CL_MEM_DEVICE_ADDRESS_EXT 0x5001
#define CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT 0x5002
#endif

typedef cl_int CL_API_CALL clSetKernelArgDevicePointerEXT_t(cl_kernel kernel, cl_uint index, cl_ulong address);

/* cl_ext_immutable_memory_objects 1.0.0 */

#ifndef CL_MEM_IMMUTABLE_EXT
#define CL_MEM_IMMUTABLE_EXT (1 << 6)
#endif

/* cl_ext_float_atomics 1.0.0 */

#ifndef CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT
#define CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT 0x4231
#define CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT 0x4232
#define CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT 0x4233
#define CL_DEVICE_GLOBAL_FP_ATOMIC_LOAD_STORE_EXT (1 << 0)
#define CL_DEVICE_GLOBAL_FP_ATOMIC_ADD_EXT (1 << 1)
#define CL_DEVICE_GLOBAL_FP_ATOMIC_MIN_MAX_EXT (1 << 2)
#define CL_DEVICE_LOCAL_FP_ATOMIC_LOAD_STORE_EXT (1 << 16)
#define CL_DEVICE_LOCAL_FP_ATOMIC_ADD_EXT (1 << 17)
#define CL_DEVICE_LOCAL_FP_ATOMIC_MIN_MAX_EXT (1 << 18)
#endif

/* cl_khr_external_memory 1.0.0, cl_khr_external_semaphore 1.0.0 and cl_khr_semaphore 1.0.0 */

#ifndef CL_MEM_DEVICE_HANDLE_LIST_KHR
#define CL_MEM_DEVICE_HANDLE_LIST_KHR 0x2051
#define CL_MEM_DEVICE_HANDLE_LIST_END_KHR 0
#define CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR 0x2053
#define CL_SEMAPHORE_DEVICE_HANDLE_LIST_END_KHR 0
#endif
#ifndef CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR
#define CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR 0x2052
#endif
#ifndef CL_SEMAPHORE_EXPORTABLE_KHR
#define CL_SEMAPHORE_EXPORTABLE_KHR 0x2054
#endif

/* cl_khr_icd 2.0.0 */

typedef void *CL_API_CALL clIcdGetFunctionAddressForPlatformKHR_t(cl_platform_id platform, const char *name);
typedef cl_int CL_API_CALL clIcdSetPlatformDispatchDataKHR_t(cl_platform_id platform, void *data);

/* cl_khr_kernel_clock 1.0.0 */

#ifndef CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR
#define CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR 0x1076
#define CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR (1 << 0)
#define CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR (1 << 1)
#define CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR (1 << 2)
#endif

/* cl_khr_spirv_queries 1.0.0 */

#ifndef CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR
#define CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR 0x12B9
#define CL_DEVICE_SPIRV_EXTENSIONS_KHR 0x12BA
#define CL_DEVICE_SPIRV_CAPABILITIES_KHR 0x12BB
#endif

/* cl_pocl_content_size 1.0.0 */

typedef cl_int CL_API_CALL clSetContentSizeBufferPoCL_t(cl_mem buffer, cl_mem size);

/* cl_weft_assist 1.0.0 */

typedef cl_int CL_API_CALL clAssistEventWEFT_t(cl_event event, cl_ulong nanoseconds);

/* Applies X to the name of each function above. */
#define CL_WEFT_EXTENSION_FUNCTIONS(X)                                                                                 \
  X(clCreateCommandBufferKHR)                                                                                          \
  X(clRetainCommandBufferKHR)                                                                                          \
  X(clReleaseCommandBufferKHR)                                                                                         \
  X(clFinalizeCommandBufferKHR)                                                                                        \
  X(clEnqueueCommandBufferKHR)                                                                                         \
  X(clGetCommandBufferInfoKHR)                                                                                         \
  X(clCommandBarrierWithWaitListKHR)                                                                                   \
  X(clCommandCopyBufferKHR)                                                                                            \
  X(clCommandCopyBufferRectKHR)                                                                                        \
  X(clCommandCopyBufferToImageKHR)                                                                                     \
  X(clCommandCopyImageKHR)                                                                                             \
  X(clCommandCopyImageToBufferKHR)                                                                                     \
  X(clCommandFillBufferKHR)                                                                                            \
  X(clCommandFillImageKHR)                                                                                             \
  X(clCommandNDRangeKernelKHR)                                                                                         \
  X(clCommandSVMMemcpyKHR)                                                                                             \
  X(clCommandSVMMemFillKHR)                                                                                            \
  X(clRemapCommandBufferKHR)                                                                                           \
  X(clUpdateMutableCommandsKHR)                                                                                        \
  X(clGetMutableCommandInfoKHR)                                                                                        \
  X(clIcdGetFunctionAddressForPlatformKHR)                                                                             \
  X(clIcdSetPlatformDispatchDataKHR)                                                                                   \
  X(clSetKernelArgDevicePointerEXT)                                                                                    \
  X(clSetContentSizeBufferPoCL)                                                                                        \
  X(clAssistEventWEFT)                                                                                                 \
  X(clCreateProgramWithDefinedBuiltInKernelsEXP)

#ifdef __cplusplus
}
#endif

#endif
