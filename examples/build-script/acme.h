/* cl_acme_core_clock extension */

/* cl_device_info */
#define CL_DEVICE_CORE_CLOCK_ACME 0x4F00
