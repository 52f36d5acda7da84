kernel void widen(global const half *in, global float *out) { out[0] = vload_half(1, in); }
