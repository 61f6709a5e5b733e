/* Programs built against older and newer headers than the library's own. These tests make the calls
 * that such headers' macros would make. */
#include "emu.h"

#include <stdio.h>

GPUSHIM_KERNEL(from_the_future, (unsigned *, count))
{
    *count = 1;
}

START_TEST(options_that_an_older_header_lacks_read_as_zero)
{
    gpushim_options options = {.backend = "emu", .index = 99};
    device = gpushim_open_sized(&options, offsetof(gpushim_options, index));
    TRY(made(device));
    close_device();
    FAILS(made(gpushim_open(&options)), GPUSHIM_ERR_UNAVAILABLE, "99");
}
END_TEST

START_TEST(options_of_a_newer_header_pass_only_if_zero)
{
    static struct {
        gpushim_options known;
        size_t unknown;
    } options;
    device = gpushim_open_sized(&options.known, sizeof options);
    TRY(made(device));
    close_device();
    options.unknown = 1;
    REFUSED(made(gpushim_open_sized(&options.known, sizeof options)), "gpushim_options", "version");
}
END_TEST

START_TEST(a_config_may_be_shorter_or_longer)
{
    struct {
        gpushim_config known;
        size_t unknown;
    } config = {{.grid = {2}, .block = {5}}, 0};
    open_device();
    unsigned *counts = managed(3 * sizeof *counts);
    TRY(gpushim__launch_count_threads(sizeof config, stream, &config.known, &counts[0]));

    config.unknown = 1;
    REFUSED(gpushim__launch_count_threads(sizeof config, stream, &config.known, &counts[1]),
            "gpushim_config", "version");

    config.known.shared_bytes = SIZE_MAX;
    TRY(gpushim__launch_count_threads(offsetof(gpushim_config, block), stream, &config.known,
                                      &counts[2]));
    TRY(gpushim_sync(stream));
    EXPECT_EACH(i, 3, counts[i], ((unsigned[]){10, 0, 512})[i]);
    close_device();
}
END_TEST

START_TEST(a_kernel_of_a_newer_abi_is_refused)
{
    struct gpushim__kernel kernel = gpushim__kernel_from_the_future;
    kernel.abi = GPUSHIM__ABI + 1;
    kernel.record = NULL;
    char theirs[32], ours[32];
    snprintf(theirs, sizeof theirs, "version %d", GPUSHIM__ABI + 1);
    snprintf(ours, sizeof ours, "version %d", GPUSHIM__ABI);

    gpushim__register(&kernel);
    open_device();
    unsigned *count = managed(sizeof *count);
    FAILS(gpushim__enqueue(&kernel, stream, BLOCKS(1, 1), sizeof(gpushim_config),
                           (const void *[]){&count}),
          GPUSHIM_ERR_NO_CODE, theirs, ours);
    RUN(count_threads, BLOCKS(1, 4), count);
    ck_assert_uint_eq(*count, 4);
    gpushim__unregister(&kernel);
    close_device();
}
END_TEST

void add_abi_tests(TCase *tcase)
{
    tcase_add_test(tcase, options_that_an_older_header_lacks_read_as_zero);
    tcase_add_test(tcase, options_of_a_newer_header_pass_only_if_zero);
    tcase_add_test(tcase, a_config_may_be_shorter_or_longer);
    tcase_add_test(tcase, a_kernel_of_a_newer_abi_is_refused);
}
