/* Helpers that several topics use. */
#include "conformance.h"

struct mode mode;

bool ran_without_warp_code(gpushim_status launch, const char *kernel, const char *reason)
{
    if (mode.warp_code_only) {
        FAILS(launch, GPUSHIM_ERR_NO_CODE, kernel, reason);
        expect_usable();
        return false;
    }
    TRY(launch);
    TRY(gpushim_sync(stream));
    return true;
}

void expect_usable(void)
{
    unsigned count = 0, *counter = upload(&count, sizeof count);
    RUN(count_threads, BLOCKS(3, 40), counter);
    TRY(gpushim_copy(stream, &count, counter, sizeof count));
    TRY(gpushim_free(device, counter));
    ck_assert_uint_eq(count, 120);
}

static const unsigned shapes[BLOCK_SHAPES][3] = {
    {32, 1, 1}, {256, 1, 1}, {1024, 1, 1}, {1, 1, 1}, {45, 1, 1},
    {16, 6, 1}, {33, 3, 1},  {64, 2, 2},   {5, 3, 7},
};

gpushim_config shaped(unsigned shape, size_t blocks)
{
    const unsigned *block = shapes[shape];
    in_row("blocks of %u x %u x %u", block[0], block[1], block[2]);
    return (gpushim_config){.grid = {blocks}, .block = {block[0], block[1], block[2]}};
}

unsigned shape_size(unsigned shape)
{
    return shapes[shape][0] * shapes[shape][1] * shapes[shape][2];
}
