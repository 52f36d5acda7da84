/* Names that drivers answer to and the pinned Khronos release lacks. Read like any vendor header.
   Where the Khronos headers define one of them too, the generator checks that the values agree. */

/* OpenCL 3.1 */

#define CL_UUID_SIZE 16
#define CL_LUID_SIZE 8

#ifndef CL_VERSION_3_1
typedef cl_bitfield cl_device_integer_dot_product_capabilities;
/* No alias of the KHR struct, since it will be a type of its own once the pin has it. */
typedef struct {
    cl_bool signed_accelerated, unsigned_accelerated, mixed_signedness_accelerated;
    cl_bool accumulating_saturating_signed_accelerated, accumulating_saturating_unsigned_accelerated;
    cl_bool accumulating_saturating_mixed_signedness_accelerated;
} cl_device_integer_dot_product_acceleration_properties;

typedef cl_int CL_API_CALL clGetKernelSuggestedLocalWorkSize_t(
    cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim, const size_t *global_work_offset,
    const size_t *global_work_size, size_t *suggested_local_work_size);
typedef clGetKernelSuggestedLocalWorkSize_t *clGetKernelSuggestedLocalWorkSize_fn;
#endif

/* cl_device_info */
#define CL_DEVICE_MAX_WORK_GROUP_SIZES 0x1005
#define CL_DEVICE_UUID 0x106A
#define CL_DRIVER_UUID 0x106B
#define CL_DEVICE_LUID_VALID 0x106C
#define CL_DEVICE_LUID 0x106D
#define CL_DEVICE_NODE_MASK 0x106E
#define CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES 0x1073
#define CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT 0x1074
#define CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED 0x1075
#define CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS 0x12B9
#define CL_DEVICE_SPIRV_EXTENSIONS 0x12BA
#define CL_DEVICE_SPIRV_CAPABILITIES 0x12BB

/* cl_device_integer_dot_product_capabilities - bitfield */
#define CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED (1 << 0)
#define CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT (1 << 1)

/* cl_khr_icd_unloadable extension */

#define cl_khr_icd_unloadable 1
#define CL_KHR_ICD_UNLOADABLE_EXTENSION_NAME "cl_khr_icd_unloadable"
#define CL_KHR_ICD_UNLOADABLE_EXTENSION_VERSION CL_MAKE_VERSION(1, 0, 0)

/* cl_platform_info */
#define CL_PLATFORM_UNLOADABLE_KHR 0x0921

/* cl_loader_layers extension */

typedef cl_properties cl_layer_properties;

#define CL_LAYER_PROPERTIES_LIST_END 0

/* cl_intel_kernel_allocations_info extension */

#ifndef cl_intel_kernel_allocations_info
typedef struct {
    void *base;
    size_t size;
    cl_unified_shared_memory_type_intel type;
    cl_int arg_index;
} cl_kernel_allocation_info_intel;
#endif

#define cl_intel_kernel_allocations_info 1
#define CL_INTEL_KERNEL_ALLOCATIONS_INFO_EXTENSION_NAME "cl_intel_kernel_allocations_info"
#define CL_INTEL_KERNEL_ALLOCATIONS_INFO_EXTENSION_VERSION CL_MAKE_VERSION(1, 0, 0)

/* cl_kernel_work_group_info */
#define CL_KERNEL_ALLOCATIONS_INFO_INTEL 0x425A

/* cl_img_safety_mechanisms extension */

#define cl_img_safety_mechanisms 1
#define CL_IMG_SAFETY_MECHANISMS_EXTENSION_NAME "cl_img_safety_mechanisms"
#define CL_IMG_SAFETY_MECHANISMS_EXTENSION_VERSION CL_MAKE_VERSION(1, 0, 0)

typedef cl_bitfield cl_context_safety_properties_img;

/* cl_context_properties */
#define CL_CONTEXT_SAFETY_PROPERTIES_IMG 0x40D9

/* cl_context_safety_properties_img */
#define CL_CONTEXT_WORKGROUP_PROTECTION_IMG (1 << 0)
#define CL_CONTEXT_ENHANCED_EVENT_EXECUTION_STATUS_IMG (1 << 1)

/* cl_device_info */
#define CL_DEVICE_WORKGROUP_PROTECTION_SVM_CAPABILITIES_IMG 0x40DA
#define CL_DEVICE_WORKGROUP_PROTECTION_DEVICE_ENQUEUE_CAPABILITIES_IMG 0x40DB
#define CL_DEVICE_SAFETY_MEM_SIZE_IMG 0x40DC

/* Error codes */
#define CL_ECC_RECOVERED_IMG 0x40DD
#define CL_PAGE_FAULT_IMG -1127
#define CL_SAFETY_FAULT_IMG -1128
#define CL_GENERAL_FAULT_IMG -1129
#define CL_ECC_UNRECOVERED_IMG -1130

/* cl_nv_device_attribute_query extension */

/* cl_device_info */
#define CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV 0x4007
#define CL_DEVICE_PCI_BUS_ID_NV 0x4008
#define CL_DEVICE_PCI_SLOT_ID_NV 0x4009
#define CL_DEVICE_PCI_DOMAIN_ID_NV 0x400A

/* cl_amd_device_attribute_query extension */

/* The last three bytes are an address only where `type` is 1, which stands for PCIe. */
typedef struct {
    cl_uint type;
    cl_uchar reserved[17];
    cl_uchar bus;
    cl_uchar device;
    cl_uchar function;
} cl_device_topology_amd;

/* cl_khr_dx9_media_sharing extension */

/* Khronos declares this for Windows alone, and the built-in crates are read as for Linux. */
#ifndef _WIN32
typedef struct {
    void *resource;
    void *shared_handle;
} cl_dx9_surface_info_khr;
#endif
