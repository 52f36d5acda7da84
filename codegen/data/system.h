/* Stands in for every system header that the OpenCL headers include, so that the output is the same on
   every machine, with or without the Direct3D and VA-API kits. Sizes are those of x86-64 Linux. */

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t;
typedef long intptr_t, ptrdiff_t;
typedef unsigned long uintptr_t, size_t;

#define NULL ((void *)0)
#define INT32_MAX __INT32_MAX__
#define INT64_MAX __INT64_MAX__
#define UINT32_MAX __UINT32_MAX__
#define UINT64_MAX __UINT64_MAX__
#define UINT32_C(value) value##U
#define UINT64_C(value) value##UL
#define SIZE_MAX __SIZE_MAX__

typedef unsigned int UINT, DXGI_FORMAT, D3DFORMAT, VASurfaceID;
typedef void *HANDLE;
typedef struct foreign_object ID3D10Buffer, ID3D10Texture2D, ID3D10Texture3D, ID3D11Buffer, ID3D11Texture2D,
    ID3D11Texture3D, IDirect3DSurface9, VAImageFormat;
