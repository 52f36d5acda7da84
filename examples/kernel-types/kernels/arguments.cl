#define FILL(type) kernel void fill_##type(global type *out, type value) { out[get_global_id(0)] = value; }
FILL(uchar)
FILL(long2)
FILL(float3)

int helper(int x) { return x + 1; }

/**
 * Text that is no <b>markup</b>: [link], *stars*, __global, https://example.com and "quotes" \ é.
 * - an item that goes on
 *   and on
 *
 *     fn not_a_test() { panic!() }
 * ```
 * compile_error!("nor this");
 * ```
 */
kernel void nothing(void) {}

typedef global float *floats;

kernel void pointers(global void *any, global uchar (*rows)[5], global const bool *flags, floats aliased,
                     global int array[], global volatile int *out) {
    out[0] = ((global int *)any)[1];
    out[1] = rows[1][4];
    out[2] = flags[2];
    out[3] = aliased[1];
    out[4] = helper(array[1]);
}

kernel void reverse(global int *x, local int *copy, local void *untyped) {
    size_t i = get_local_id(0);
    copy[i] = x[i];
    // OpenCL aligns an argument only for the type that it points to.
    ((local uchar *)untyped)[i] = 10;
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = copy[get_local_size(0) - 1 - i] * ((local uchar *)untyped)[0];
}
