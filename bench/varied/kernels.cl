/* The twins of kernels.c. Argument order is always: input buffers, output buffer, n. */

/* Shuffles are an extension, with sub-groups of any size, so portable code uses local memory. */
kernel void warpdot(global const float *a, global const float *b, global float *sums, int n)
{
    local float part[256];
    size_t i = get_global_id(0);
    uint t = get_local_id(0);
    part[t] = i < (size_t)n ? a[i] * b[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint s = get_local_size(0) / 2; s > 0; s /= 2) {
        if (t < s)
            part[t] += part[t + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0)
        sums[get_group_id(0)] = part[0];
}

kernel void gridstride(global const float *a, global const float *b, global float *out, int n)
{
    for (size_t i = get_global_id(0); i < (size_t)n; i += get_global_size(0))
        out[i] = fmax(a[i] + 3.0f * b[i], 0.0f);
}

kernel void grey(global const uchar *rgb, global uchar *out, int n)
{
    int x = get_group_id(0) * get_local_size(0) + get_local_id(0);
    int y = get_group_id(1) * get_local_size(1) + get_local_id(1);
    if (x < n && y < n) {
        int i = y * n + x;
        int r = rgb[3 * i], g = rgb[3 * i + 1], b = rgb[3 * i + 2];
        out[i] = (uchar)((77 * r + 150 * g + 29 * b + 128) >> 8);
    }
}

kernel void sobel(global const uchar *in, global uchar *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n)
        return;
    int gx = 0, gy = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int pixel = in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
            gx += dx * (dy == 0 ? 2 : 1) * pixel;
            gy += dy * (dx == 0 ? 2 : 1) * pixel;
        }
    out[y * n + x] = (uchar)((abs(gx) + abs(gy)) / 8);
}

kernel void life(global const int *in, global int *out, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= n || y >= n)
        return;
    int left = (x + n - 1) % n, right = (x + 1) % n, up = (y + n - 1) % n, down = (y + 1) % n;
    int around = in[up * n + left] + in[up * n + x] + in[up * n + right] + in[y * n + left] +
                 in[y * n + right] + in[down * n + left] + in[down * n + x] + in[down * n + right];
    out[y * n + x] = around == 3 || (around == 2 && in[y * n + x]);
}

kernel void heat3d(global const float *in, global float *out, int n)
{
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    size_t row = (size_t)n, plane = row * row, last = row - 1;
    if (x == 0 || y == 0 || z == 0 || x >= last || y >= last || z >= last)
        return;
    size_t i = z * plane + y * row + x;
    out[i] = 0.4f * in[i] + 0.1f * (in[i - 1] + in[i + 1] + in[i - row] + in[i + row] +
                                    in[i - plane] + in[i + plane]);
}

kernel void fir(global const float *in, global const float *taps, global float *out, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float sum = 0.0f;
    for (int k = 0; k < 31; k++) {
        int j = i + k - 15;
        if (j >= 0 && j < n)
            sum += taps[k] * in[j];
    }
    out[i] = sum;
}

/* Each key has a count, a sum and a greatest value. */
kernel void groupby(global const uint *keys, global const uint *values, global uint *out, int n)
{
    size_t i = get_global_id(0);
    if (i >= (size_t)n)
        return;
    global uint *group = out + 3 * keys[i];
    atomic_add(&group[0], 1u);
    atomic_add(&group[1], values[i]);
    atomic_max(&group[2], values[i]);
}

struct particle {
    float x, y, z, vx, vy, vz, drag;
};

kernel void particles(global const struct particle *in, global struct particle *out, int n)
{
    const float dt = 0.125f;
    int i = get_global_id(0);
    if (i >= n)
        return;
    struct particle p = in[i];
    if (p.y < 0.0f) {
        p.y = -p.y;
        p.vy = -0.5f * p.vy;
    }
    p.vx -= dt * p.drag * p.vx;
    p.vy -= dt * (p.drag * p.vy + 9.81f);
    p.vz -= dt * p.drag * p.vz;
    p.x += dt * p.vx;
    p.y += dt * p.vy;
    p.z += dt * p.vz;
    out[i] = p;
}

/* The commonest of the 16 labels that 32 voters give to each of n items. */
kernel void majority(global const uchar *votes, global uchar *out, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    int count[16] = {0}, best = 0;
    for (int voter = 0; voter < 32; voter++)
        count[votes[voter * n + i]]++;
    for (int label = 1; label < 16; label++)
        if (count[label] > count[best])
            best = label;
    out[i] = (uchar)best;
}

static uint xorshift(uint *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return *state;
}

/* How many of a thread's 256 random points lie in a quarter circle. */
kernel void montecarlo(global uint *hits, int n)
{
    size_t i = get_global_id(0);
    if (i >= (size_t)n)
        return;
    uint state = ((uint)i + 1) * 2654435761u, inside = 0;
    for (int k = 0; k < 256; k++) {
        uint x = xorshift(&state) >> 17;
        uint y = xorshift(&state) >> 17;
        if (x * x + y * y < 1u << 30)
            inside++;
    }
    hits[i] = inside;
}

/* A block to each of n rows. */
kernel void softmax(global const float *in, global float *out, int n)
{
    local float part[128];
    const int columns = 1000;
    int t = get_local_id(0), width = get_local_size(0);
    size_t row = get_group_id(0);
    if (row >= (size_t)n)
        return;
    in += row * (size_t)columns;
    out += row * (size_t)columns;

    float top = -INFINITY, sum = 0.0f;
    for (int i = t; i < columns; i += width)
        top = fmax(top, in[i]);
    part[t] = top;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = width / 2; s > 0; s /= 2) {
        if (t < s)
            part[t] = fmax(part[t], part[t + s]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    top = part[0];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = t; i < columns; i += width) {
        out[i] = exp(in[i] - top);
        sum += out[i];
    }
    part[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = width / 2; s > 0; s /= 2) {
        if (t < s)
            part[t] += part[t + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = t; i < columns; i += width)
        out[i] /= part[0];
}

/* Sorts each block's keys. */
kernel void bitonic(global const uint *in, global uint *out, int n)
{
    local uint keys[512];
    uint t = get_local_id(0);
    size_t i = get_global_id(0);
    keys[t] = i < (size_t)n ? in[i] : 0xffffffff;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 2; k <= get_local_size(0); k *= 2)
        for (uint j = k / 2; j > 0; j /= 2) {
            uint other = t ^ j;
            if (other > t) {
                uint mine = keys[t], theirs = keys[other];
                if ((mine > theirs) == ((t & k) == 0)) {
                    keys[t] = theirs;
                    keys[other] = mine;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    if (i < (size_t)n)
        out[i] = keys[t];
}

kernel void naivemul(global const float *a, global const float *b, global float *c, int n)
{
    int col = get_global_id(0), row = get_global_id(1);
    if (row < n && col < n) {
        float sum = 0.0f;
        for (int k = 0; k < n; k++)
            sum += a[row * n + k] * b[k * n + col];
        c[row * n + col] = sum;
    }
}
