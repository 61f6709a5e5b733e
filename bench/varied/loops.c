/* The same results from plain OpenMP loops, each in the form natural to a CPU. */
#include "../loops.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline int least(int a, int b)
{
    return a < b ? a : b;
}

static void warpdot(void *const *data, int n)
{
    const float *a = data[0], *b = data[1];
    float *sums = data[2];
#pragma omp parallel for
    for (int first = 0; first < n; first += 256) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int i = first; i < least(first + 256, n); i++)
            sum += a[i] * b[i];
        sums[first / 256] = sum;
    }
}

static void gridstride(void *const *data, int n)
{
    const float *a = data[0], *b = data[1];
    float *out = data[2];
#pragma omp parallel for simd
    for (int i = 0; i < n; i++) {
        float sum = a[i] + 3.0f * b[i];
        out[i] = sum > 0 ? sum : 0;
    }
}

static void grey(void *const *data, int n)
{
    const uint8_t *rgb = data[0];
    uint8_t *out = data[1];
#pragma omp parallel for simd
    for (long i = 0; i < n * n; i++)
        out[i] =
            (uint8_t)((77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8);
}

static inline uint8_t sobel_at(const uint8_t *up, const uint8_t *row, const uint8_t *down, int left,
                               int x, int right)
{
    int gx = up[right] - up[left] + 2 * (row[right] - row[left]) + down[right] - down[left];
    int gy = down[left] - up[left] + 2 * (down[x] - up[x]) + down[right] - up[right];
    return (uint8_t)((abs(gx) + abs(gy)) >> 3);
}

static void sobel(void *const *data, int n)
{
#pragma omp parallel for
    for (int y = 0; y < n; y++) {
        const uint8_t *row = (uint8_t *)data[0] + y * n;
        const uint8_t *up = y > 0 ? row - n : row, *down = y < n - 1 ? row + n : row;
        uint8_t *out = (uint8_t *)data[1] + y * n;
        out[0] = sobel_at(up, row, down, 0, 0, 1);
#pragma omp simd
        for (int x = 1; x < n - 1; x++)
            out[x] = sobel_at(up, row, down, x - 1, x, x + 1);
        out[n - 1] = sobel_at(up, row, down, n - 2, n - 1, n - 1);
    }
}

static inline int life_at(const int *up, const int *row, const int *down, int left, int x,
                          int right)
{
    int around =
        up[left] + up[x] + up[right] + row[left] + row[right] + down[left] + down[x] + down[right];
    return (around | row[x]) == 3;
}

static void life(void *const *data, int n)
{
    const int *in = data[0];
#pragma omp parallel for
    for (int y = 0; y < n; y++) {
        const int *up = in + (y + n - 1) % n * n, *row = in + y * n, *down = in + (y + 1) % n * n;
        int *out = (int *)data[1] + y * n;
        out[0] = life_at(up, row, down, n - 1, 0, 1);
#pragma omp simd
        for (int x = 1; x < n - 1; x++)
            out[x] = life_at(up, row, down, x - 1, x, x + 1);
        out[n - 1] = life_at(up, row, down, n - 2, n - 1, 0);
    }
}

static void heat3d(void *const *data, int n)
{
#pragma omp parallel for
    for (int z = 1; z < n - 1; z++)
        for (int y = 1; y < n - 1; y++) {
            const float *in = (float *)data[0] + (z * n + y) * n;
            float *out = (float *)data[1] + (z * n + y) * n;
#pragma omp simd
            for (int x = 1; x < n - 1; x++)
                out[x] = 0.4f * in[x] + 0.1f * (in[x - 1] + in[x + 1] + in[x - n] + in[x + n] +
                                                in[x - n * n] + in[x + n * n]);
        }
}

/* A tap at a time, over a run that stays in the cache. */
static void fir(void *const *data, int n)
{
    const float *in = data[0], *taps = data[1];
    float *out = data[2];
#pragma omp parallel for
    for (int first = 0; first < n; first += 2048) {
        int end = least(first + 2048, n);
        memset(out + first, 0, (size_t)(end - first) * sizeof *out);
        for (int k = -15; k <= 15; k++) {
            float tap = taps[k + 15];
#pragma omp simd
            for (int i = first + k < 0 ? -k : first; i < least(end, n - k); i++)
                out[i] += tap * in[i + k];
        }
    }
}

/* Each thread fills a table of its own, so nothing is atomic. */
static void groupby(void *const *data, int n)
{
    enum { KEYS = 10000 };
    const uint32_t *keys = data[0], *values = data[1];
    uint32_t(*out)[3] = data[2];
#pragma omp parallel
    {
        uint32_t mine[KEYS][3] = {{0}};
#pragma omp for nowait
        for (int i = 0; i < n; i++) {
            uint32_t *group = mine[keys[i]];
            group[0]++;
            group[1] += values[i];
            group[2] = values[i] > group[2] ? values[i] : group[2];
        }
#pragma omp critical
        for (int key = 0; key < KEYS; key++) {
            out[key][0] += mine[key][0];
            out[key][1] += mine[key][1];
            out[key][2] = mine[key][2] > out[key][2] ? mine[key][2] : out[key][2];
        }
    }
}

static void particles(void *const *data, int n)
{
    const float dt = 0.125f, bounce[2] = {1, -0.5f};
    struct particle {
        float x, y, z, vx, vy, vz, drag;
    } *in = data[0], *out = data[1];
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        struct particle p = in[i];
        float keep = 1 - dt * p.drag;
        float vx = keep * p.vx, vy = keep * bounce[p.y < 0] * p.vy - dt * 9.81f, vz = keep * p.vz;
        out[i] = (struct particle){p.x + dt * vx, fabsf(p.y) + dt * vy, p.z + dt * vz, vx, vy, vz,
                                   p.drag};
    }
}

/* A label at a time, so that counting is comparing rows of bytes. */
static void majority(void *const *data, int n)
{
#pragma omp parallel for
    for (int first = 0; first < n; first += 512) {
        const uint8_t *votes = (uint8_t *)data[0] + first;
        uint8_t *out = (uint8_t *)data[1] + first, most[512] = {0};
        int width = least(512, n - first);
        for (uint8_t label = 0; label < 16; label++) {
            uint8_t count[512] = {0};
            for (int voter = 0; voter < 32; voter++)
                for (int i = 0; i < width; i++)
                    count[i] = (uint8_t)(count[i] + (votes[voter * n + i] == label));
            for (int i = 0; i < width; i++) {
                out[i] = count[i] > most[i] ? label : out[i];
                most[i] = count[i] > most[i] ? count[i] : most[i];
            }
        }
    }
}

static inline uint32_t xorshift(uint32_t state)
{
    state ^= state << 13;
    state ^= state >> 17;
    return state ^ state << 5;
}

/* Many generators side by side, since each is one chain of dependent steps. */
static void montecarlo(void *const *data, int n)
{
#pragma omp parallel for
    for (int first = 0; first < n; first += 64) {
        uint32_t state[64], hits[64] = {0};
        for (int i = 0; i < 64; i++)
            state[i] = (uint32_t)(first + i + 1) * 2654435761u;
        for (int point = 0; point < 256; point++)
#pragma omp simd
            for (int i = 0; i < 64; i++) {
                uint32_t x = xorshift(state[i]), y = state[i] = xorshift(x);
                hits[i] += (x >> 17) * (x >> 17) + (y >> 17) * (y >> 17) < 1u << 30;
            }
        memcpy((uint32_t *)data[0] + first, hits, (size_t)least(64, n - first) * sizeof *hits);
    }
}

static void softmax(void *const *data, int n)
{
#pragma omp parallel for
    for (int first = 0; first < n * 1000; first += 1000) {
        const float *in = (float *)data[0] + first;
        float *out = (float *)data[1] + first, top = -INFINITY, sum = 0;
#pragma omp simd reduction(max : top)
        for (int i = 0; i < 1000; i++)
            top = in[i] > top ? in[i] : top;
#pragma omp simd reduction(+ : sum)
        for (int i = 0; i < 1000; i++)
            sum += out[i] = expf(in[i] - top);
        for (int i = 0; i < 1000; i++)
            out[i] /= sum;
    }
}

/* A radix sort, a byte at a time. */
static void bitonic(void *const *data, int n)
{
#pragma omp parallel for
    for (int first = 0; first < n; first += 512) {
        const uint32_t *from = (uint32_t *)data[0] + first;
        uint32_t spare[512];
        for (int shift = 0; shift < 32; shift += 8) {
            uint32_t *to = shift % 16 ? (uint32_t *)data[1] + first : spare;
            int place[257] = {0};
            for (int i = 0; i < 512; i++)
                place[(from[i] >> shift & 255) + 1]++;
            for (int digit = 1; digit < 256; digit++)
                place[digit] += place[digit - 1];
            for (int i = 0; i < 512; i++)
                to[place[from[i] >> shift & 255]++] = from[i];
            from = to;
        }
    }
}

static void naivemul(void *const *data, int n)
{
    const float *a = data[0], *b = data[1];
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        float *row = memset((float *)data[2] + i * n, 0, (size_t)n * sizeof *row);
        for (int k = 0; k < n; k++) {
            float factor = a[i * n + k];
#pragma omp simd
            for (int j = 0; j < n; j++)
                row[j] += factor * b[k * n + j];
        }
    }
}

const struct loop varied_loops[] = {
    {"warpdot", warpdot},
    {"gridstride", gridstride},
    {"grey", grey},
    {"sobel", sobel},
    {"life", life},
    {"heat3d", heat3d},
    {"fir", fir},
    {"groupby", groupby},
    {"particles", particles},
    {"majority", majority},
    {"montecarlo", montecarlo},
    {"softmax", softmax},
    {"bitonic", bitonic},
    {"naivemul", naivemul},
    {0},
};
