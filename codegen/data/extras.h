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

typedef cl_int CL_API_CALL clInitLayerWithProperties_t(
    cl_uint num_entries, const cl_icd_dispatch *target_dispatch, cl_uint *num_entries_ret,
    const cl_icd_dispatch **layer_dispatch_ret, const cl_layer_properties *properties);
typedef clInitLayerWithProperties_t *clInitLayerWithProperties_fn, *pfn_clInitLayerWithProperties;

typedef cl_int CL_API_CALL clDeinitLayer_t(void);
typedef clDeinitLayer_t *clDeinitLayer_fn, *pfn_clDeinitLayer;

/* cl_arm_controlled_kernel_termination extension */

typedef cl_uint cl_command_termination_reason_arm;

/* cl_img_mem_properties extension */

typedef cl_bitfield cl_mem_alloc_flags_img;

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

#if defined(CL_ENABLE_BETA_EXTENSIONS)

/* cl_khr_command_buffer extension */

/* cl_command_buffer_state_khr */
#define CL_COMMAND_BUFFER_STATE_PENDING_KHR 2

/* cl_khr_command_buffer_mutable_dispatch extension */

/* cl_command_buffer_state_khr */
#define CL_COMMAND_BUFFER_STATE_FINALIZED_KHR 2

/* cl_khr_external_memory_android_hardware_buffer extension */

#define cl_khr_external_memory_android_hardware_buffer 1
#define CL_KHR_EXTERNAL_MEMORY_ANDROID_HARDWARE_BUFFER_EXTENSION_NAME "cl_khr_external_memory_android_hardware_buffer"
#define CL_KHR_EXTERNAL_MEMORY_ANDROID_HARDWARE_BUFFER_EXTENSION_VERSION CL_MAKE_VERSION(0, 9, 2)

/* cl_external_memory_handle_type_khr */
#define CL_EXTERNAL_MEMORY_HANDLE_ANDROID_HARDWARE_BUFFER_KHR 0x2070

/* cl_khr_unified_svm extension */

#define cl_khr_unified_svm 1
#define CL_KHR_UNIFIED_SVM_EXTENSION_NAME "cl_khr_unified_svm"
#define CL_KHR_UNIFIED_SVM_EXTENSION_VERSION CL_MAKE_VERSION(0, 9, 0)

typedef cl_bitfield cl_svm_capabilities_khr, cl_svm_alloc_access_flags_khr, cl_svm_free_flags_khr;
typedef cl_properties cl_svm_alloc_properties_khr, cl_svm_free_properties_khr;
typedef cl_uint cl_svm_pointer_info_khr;

typedef void *CL_API_CALL clSVMAllocWithPropertiesKHR_t(
    cl_context context, const cl_svm_alloc_properties_khr *properties, cl_uint svm_type_index, size_t size,
    cl_int *errcode_ret);
typedef clSVMAllocWithPropertiesKHR_t *clSVMAllocWithPropertiesKHR_fn;

typedef cl_int CL_API_CALL clSVMFreeWithPropertiesKHR_t(
    cl_context context, const cl_svm_free_properties_khr *properties, cl_svm_free_flags_khr flags, void *ptr);
typedef clSVMFreeWithPropertiesKHR_t *clSVMFreeWithPropertiesKHR_fn;

typedef cl_int CL_API_CALL clGetSVMPointerInfoKHR_t(
    cl_context context, cl_device_id device, const void *ptr, cl_svm_pointer_info_khr param_name,
    size_t param_value_size, void *param_value, size_t *param_value_size_ret);
typedef clGetSVMPointerInfoKHR_t *clGetSVMPointerInfoKHR_fn;

typedef cl_int CL_API_CALL clGetSVMSuggestedTypeIndexKHR_t(
    cl_context context, cl_svm_capabilities_khr required_capabilities,
    cl_svm_capabilities_khr desired_capabilities, const cl_svm_alloc_properties_khr *properties, size_t size,
    cl_uint *suggested_svm_type_index);
typedef clGetSVMSuggestedTypeIndexKHR_t *clGetSVMSuggestedTypeIndexKHR_fn;

/* cl_platform_info */
#define CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR 0x0909

/* cl_device_info */
#define CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR 0x1077

/* cl_kernel_exec_info */
#define CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR 0x11BB

/* cl_svm_pointer_info_khr */
#define CL_SVM_INFO_TYPE_INDEX_KHR 0x2088
#define CL_SVM_INFO_CAPABILITIES_KHR 0x2089
#define CL_SVM_INFO_PROPERTIES_KHR 0x208A
#define CL_SVM_INFO_ACCESS_FLAGS_KHR 0x208B
#define CL_SVM_INFO_BASE_PTR_KHR 0x419B
#define CL_SVM_INFO_SIZE_KHR 0x419C
#define CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR 0x419D

/* cl_svm_alloc_properties_khr */
#define CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR 0x2078
#define CL_SVM_ALLOC_ACCESS_FLAGS_KHR 0x2079
#define CL_SVM_ALLOC_ALIGNMENT_KHR 0x207A

/* cl_svm_alloc_access_flags_khr - bitfield */
#define CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR 0x001
#define CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR 0x002
#define CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR 0x100
#define CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR 0x200

/* cl_svm_capabilities_khr - bitfield */
#define CL_SVM_CAPABILITY_SINGLE_ADDRESS_SPACE_KHR 0x0001
#define CL_SVM_CAPABILITY_SYSTEM_ALLOCATED_KHR 0x0002
#define CL_SVM_CAPABILITY_DEVICE_OWNED_KHR 0x0004
#define CL_SVM_CAPABILITY_DEVICE_UNASSOCIATED_KHR 0x0008
#define CL_SVM_CAPABILITY_CONTEXT_ACCESS_KHR 0x0010
#define CL_SVM_CAPABILITY_HOST_OWNED_KHR 0x0020
#define CL_SVM_CAPABILITY_HOST_READ_KHR 0x0040
#define CL_SVM_CAPABILITY_HOST_WRITE_KHR 0x0080
#define CL_SVM_CAPABILITY_HOST_MAP_KHR 0x0100
#define CL_SVM_CAPABILITY_DEVICE_READ_KHR 0x0200
#define CL_SVM_CAPABILITY_DEVICE_WRITE_KHR 0x0400
#define CL_SVM_CAPABILITY_DEVICE_ATOMIC_ACCESS_KHR 0x0800
#define CL_SVM_CAPABILITY_CONCURRENT_ACCESS_KHR 0x1000
#define CL_SVM_CAPABILITY_CONCURRENT_ATOMIC_ACCESS_KHR 0x2000
#define CL_SVM_CAPABILITY_INDIRECT_ACCESS_KHR 0x4000
#define CL_SVM_TYPE_MACRO_COARSE_GRAIN_BUFFER_KHR 0x0F19
#define CL_SVM_TYPE_MACRO_FINE_GRAIN_BUFFER_KHR 0x1FD9
#define CL_SVM_TYPE_MACRO_SINGLE_DEVICE_SHARED_KHR 0x46C1
#define CL_SVM_TYPE_MACRO_HOST_KHR 0x46F9
#define CL_SVM_TYPE_MACRO_DEVICE_KHR 0x4E05
#define CL_SVM_TYPE_MACRO_SYSTEM_KHR 0x7FDB

/* cl_img_unified_svm_external_memory_dma_buf extension */

#define cl_img_unified_svm_external_memory_dma_buf 1
#define CL_IMG_UNIFIED_SVM_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME "cl_img_unified_svm_external_memory_dma_buf"
#define CL_IMG_UNIFIED_SVM_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_VERSION CL_MAKE_VERSION(1, 1, 0)

/* cl_svm_alloc_properties_khr */
#define CL_SVM_ALLOC_EXTERNAL_MEMORY_DMA_BUF_VIRTUAL_ADDRESS_IMG 0x4220
#define CL_SVM_ALLOC_EXTERNAL_MEMORY_DMA_BUF_IMG 0x4221

#endif
