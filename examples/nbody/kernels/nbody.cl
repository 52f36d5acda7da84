#include "body.h"

/// What holds for all bodies.
typedef struct {
    float dt;        ///< The length of a time step.
    float softening; ///< Is added to each squared distance, so that close bodies do not fly apart.
} Physics;

float3 pull(float3 position, float4 other, float softening) {
    float3 towards = other.xyz - position;
    float inverse = rsqrt(dot(towards, towards) + softening);
    return towards * (other.w * inverse * inverse * inverse);
}

/// Changes each body's velocity by the pull of all bodies. One work-item handles one body.
kernel void accelerate(
    global Body *bodies,
    /// Has an element for each work-item of a group.
    local float4 *tile,
    Physics physics
) {
    size_t own = get_global_id(0), width = get_local_size(0);
    float3 position = bodies[own].position, sum = 0;
    for (size_t start = 0; start < get_global_size(0); start += width) {
        global const Body *other = &bodies[start + get_local_id(0)];
        tile[get_local_id(0)] = (float4)(other->position, other->mass);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (size_t i = 0; i < width; i++) sum += pull(position, tile[i], physics.softening);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    bodies[own].velocity += sum * physics.dt;
}

/// Moves each body along its velocity.
kernel void moveBodies(global Body *bodies, float dt) {
    global Body *body = &bodies[get_global_id(0)];
    body->position += body->velocity * dt;
}
