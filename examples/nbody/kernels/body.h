/// A point mass, in units where the constant of gravity is 1.
typedef struct {
    float3 position;
    float3 velocity;
    float mass;
} Body;
