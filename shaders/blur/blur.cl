// A box blur of a square image that wraps around, in two ways that give the same result.
#define AT(x, y) image[(((y) + SIDE) % SIDE) * SIDE + ((x) + SIDE) % SIDE]
#define WIDTH (2 * RADIUS + 1)

kernel void box(global const float *image, global float *blurred) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int j = -RADIUS; j <= RADIUS; j++)
        for (int i = -RADIUS; i <= RADIUS; i++) sum += AT(x + i, y + j);
    blurred[y * SIDE + x] = sum / (WIDTH * WIDTH);
}

kernel void line(global const float *image, global float *blurred, int dx, int dy) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int i = -RADIUS; i <= RADIUS; i++) sum += AT(x + i * dx, y + i * dy);
    blurred[y * SIDE + x] = sum / WIDTH;
}
