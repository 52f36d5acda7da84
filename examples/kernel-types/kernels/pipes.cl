typedef struct { int id; float weight; } Packet;

kernel void produce(write_only pipe Packet out, global atomic_int *count) {
    Packet packet = { atomic_fetch_add(count, 1), 0.5f };
    write_pipe(out, &packet);
}

kernel void consume(read_only pipe Packet in, global float *sum) {
    Packet packet;
    while (read_pipe(in, &packet) == 0) *sum += packet.id + packet.weight;
}
