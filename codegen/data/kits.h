/* Stands in for the graphics kits that vendors' headers include, unless an include folder has the real ones.
   The format is that of system.h. */

//: EGL/egl.h EGL/eglext.h
#include <stdint.h>
typedef int32_t EGLint;
typedef unsigned int EGLBoolean, EGLenum;
typedef intptr_t EGLAttrib;
typedef void *EGLClientBuffer, *EGLConfig, *EGLContext, *EGLDisplay, *EGLImage, *EGLImageKHR, *EGLSurface, *EGLSync,
    *EGLSyncKHR;

//: GL/gl.h GL/glext.h GLES/gl.h GLES2/gl2.h GLES2/gl2ext.h GLES3/gl3.h OpenGL/gl.h
typedef unsigned char GLboolean;
typedef int GLint, GLsizei;
typedef unsigned int GLbitfield, GLenum, GLuint;
typedef struct __GLsync *GLsync;

//: android/hardware_buffer.h
typedef struct AHardwareBuffer AHardwareBuffer;
