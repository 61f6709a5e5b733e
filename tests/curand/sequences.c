/* sequences host|device exact|all: makes a fixed, random series of the host API's calls, and prints
 * each with its status and a hash of what it gave. It builds with any cuRAND. `exact` leaves out of
 * the hashes what depends on the maths library. */
#include <curand.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 300000, GUARD_BYTES = 32, GENERATORS = 9, CALLS = 24 };

static int is_on_device, hashes_all;
static unsigned char results[MOST_VALUES * sizeof(double) + GUARD_BYTES];
static void *output = results;

static uint64_t draw(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state ^ state >> 32;
}

static unsigned below(unsigned count)
{
    return (unsigned)(draw() >> 32) % count;
}

/* Many counts end near the end of a round of the generator's subsequences. */
static size_t draw_count(void)
{
    static const size_t rounds[] = {0, 0, 0, 0, 4096, 4096, 8192, 8192, 81920, 262144};
    size_t round = rounds[below(sizeof rounds / sizeof *rounds)];
    return round ? round - 6 + below(12) : below(below(2) ? 12 : 3000);
}

static curandStatus_t generate(curandGenerator_t generator, unsigned call, size_t count)
{
    static const double means[] = {0.01,   1,    4,    10,     63.5, 800,
                                   1999.5, 2000, 2000, 400000, 0,    400001};
    switch (call) {
    case 0:
        return curandGenerate(generator, output, count);
    case 1:
        return curandGenerateUniform(generator, output, count);
    case 2:
        return curandGenerateUniformDouble(generator, output, count);
    case 3:
        return curandGenerateNormal(generator, output, count, 0.3f, 1.7f);
    case 4:
        return curandGenerateNormalDouble(generator, output, count, -0.3, 1.7);
    case 5:
        return curandGenerateLogNormal(generator, output, count, 0.3f, 0.7f);
    case 6:
        return curandGenerateLogNormalDouble(generator, output, count, -0.3, 0.7);
    default:
        return curandGeneratePoisson(generator, output, count,
                                     means[below(sizeof means / sizeof *means)]);
    }
}

/* The hash takes in some bytes past the end, which must be left as they were. */
static void try_generating(curandGenerator_t generator)
{
    unsigned call = below(9);
    size_t count = draw_count();
    if (below(3) != 0) /* normal values come in pairs */
        count -= count % 2;
    size_t bytes = count * (call == 2 || call == 4 || call == 6 ? 8 : 4) + GUARD_BYTES;
    memset(results, 0xa5, bytes);
    if (is_on_device && cudaMemset(output, 0xa5, bytes))
        exit(1);
    curandStatus_t status = generate(generator, call, count);
    if (is_on_device && cudaMemcpy(results, output, bytes, cudaMemcpyDeviceToHost))
        exit(1);

    uint32_t hash = 0, word;
    for (size_t i = 0; i < bytes && (hashes_all || call <= 2); i += sizeof word) {
        memcpy(&word, results + i, sizeof word);
        hash = (hash ^ word) * 16777619 + (hash >> 15);
    }
    printf("call %u for %zu: %d %08x\n", call, count, (int)status, hash);
}

static void try_setting(curandGenerator_t generator, int keeps_ordering)
{
    unsigned long long value = below(3) == 0 ? below(3) : below(2) ? draw_count() : draw() >> 1;
    switch (below(keeps_ordering ? 5 : 7)) {
    case 0:
    case 1:
        printf("offset %llu: %d\n", value, (int)curandSetGeneratorOffset(generator, value));
        break;
    case 2:
    case 3:
        value = below(2) ? value : ~value;
        printf("seed %llu: %d\n", value, (int)curandSetPseudoRandomGeneratorSeed(generator, value));
        break;
    case 4:
        printf("seeds: %d\n", (int)curandGenerateSeeds(generator));
        break;
    default:
        value = CURAND_ORDERING_PSEUDO_BEST + below(4);
        printf("ordering %llu: %d\n", value,
               (int)curandSetGeneratorOrdering(generator, (curandOrdering_t)value));
    }
}

int main(int argc, char **argv)
{
    static const curandRngType_t types[] = {CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_MRG32K3A,
                                            CURAND_RNG_PSEUDO_PHILOX4_32_10};
    if (argc != 3)
        return 2;
    is_on_device = strcmp(argv[1], "device") == 0;
    hashes_all = strcmp(argv[2], "all") == 0;
    if (is_on_device && cudaMalloc(&output, sizeof results))
        return 1;
    for (int number = 0; number < GENERATORS; number++) {
        curandGenerator_t generator;
        curandRngType_t type = types[number % 3];
        if ((is_on_device ? curandCreateGenerator : curandCreateGeneratorHost)(&generator, type))
            return 1;
        printf("generator %d\n", (int)type);

        /* NVIDIA's takes seconds to seed MRG32k3a in the default ordering, so that is done once. */
        int is_mrg = type == CURAND_RNG_PSEUDO_MRG32K3A, is_slow = number == 1;
        if (is_slow)
            curandSetGeneratorOffset(generator, 81925);
        else if (is_mrg)
            curandSetGeneratorOrdering(generator, CURAND_ORDERING_PSEUDO_LEGACY);
        for (int call = 0; call < CALLS; call++) {
            if (!is_slow && below(5) == 0)
                try_setting(generator, is_mrg);
            else
                try_generating(generator);
        }
        if (curandDestroyGenerator(generator))
            return 1;
    }
    return is_on_device && cudaFree(output);
}
