/* Programs built against older and newer headers than the library's own. These tests make the calls
 * that such headers' macros would make. */
#include "emu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

GPUSHIM_KERNEL(from_the_future, (unsigned *, count))
{
    *count = 1;
}

GPUSHIM_KERNEL(store_byte, (char *, out), (char, byte))
{
    *out = byte;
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
    TRY(gpushim__launch__count_threads(sizeof config, stream, &config.known, &counts[0]));

    config.unknown = 1;
    REFUSED(gpushim__launch__count_threads(sizeof config, stream, &config.known, &counts[1]),
            "gpushim_config", "version");

    config.known.shared_bytes = SIZE_MAX;
    TRY(gpushim__launch__count_threads(offsetof(gpushim_config, block), stream, &config.known,
                                       &counts[2]));
    TRY(gpushim_sync(stream));
    EXPECT_EACH(i, 3, counts[i], ((unsigned[]){10, 0, 512})[i]);
    close_device();
}
END_TEST

START_TEST(every_call_that_takes_a_config_knows_its_size)
{
    struct {
        gpushim_config known;
        size_t unknown;
    } config = {{.block = {5}, .shared_limit = SIZE_MAX, .stack_bytes = SIZE_MAX, .passes = 9}, 0};
    const size_t older = offsetof(gpushim_config, shared_limit), origin[3] = {0};
    gpushim_kernel *kernel = gpushim_get_kernel(count_threads);
    open_device();
    unsigned *count = managed(sizeof *count);
    const void *args[] = {&count};

    TRY(gpushim_suggest_sized(kernel, device, 0, &config.known, older));
    ck_assert(config.known.shared_limit == SIZE_MAX && config.known.passes == 9);
    TRY(gpushim_call_as_sized(device, &config.known, origin, origin, count_call, count, NULL,
                              older));
    TRY(gpushim_launch_array_sized(kernel, stream, &config.known, args, 1, older));
    TRY(gpushim_sync(stream));
    ck_assert_uint_eq(*count, 1 + 5 * config.known.grid[0]);

    config.known = (gpushim_config){0};
    TRY(gpushim_suggest_sized(kernel, device, 0, &config.known, sizeof config));
    ck_assert(config.known.grid[0] > 0 && config.unknown == 0);
    config.unknown = 1;
    REFUSED(gpushim_suggest_sized(kernel, device, 0, &config.known, sizeof config), "version");
    REFUSED(gpushim_launch_array_sized(kernel, stream, &config.known, args, 1, sizeof config),
            "version");
    REFUSED(gpushim_call_as_sized(device, &config.known, origin, origin, count_call, count, NULL,
                                  sizeof config),
            "version");
    close_device();
}
END_TEST

enum { UNTOUCHED = 0xa5, ITEMS = 2 };

/* `list` has ITEMS structs of `size` bytes. Each holds what fits of its counterpart in `whole`,
 * then zeros, and nothing after them is written. The `known` bytes at the start of each have no
 * padding. */
static void expect_resized(const unsigned char *list, size_t size, const void *whole,
                           size_t whole_size, size_t known)
{
    for (unsigned item = 0; item < ITEMS; item++, list += size) {
        ck_assert_mem_eq(list, (const char *)whole + item * whole_size, known);
        EXPECT_EACH(i, size > whole_size ? size - whole_size : 0, list[whole_size + i], 0);
    }
    EXPECT_EACH(i, 16, list[i], UNTOUCHED);
}

START_TEST(descriptions_of_devices_come_in_the_callers_size)
{
    const size_t known = offsetof(gpushim_device_info, index) + sizeof(int);
    size_t size =
               _i ? sizeof(gpushim_device_info) + 16 : offsetof(gpushim_device_info, memory_bytes),
           count;
    gpushim_device_info whole[ITEMS], room[2 * ITEMS];
    unsigned char *list = (unsigned char *)room;
    setenv("GPUSHIM_EMU_DEVICES", decimal(ITEMS), 1);
    TRY(gpushim_list_devices("emu", whole, ITEMS, &count));

    memset(room, UNTOUCHED, sizeof room);
    TRY(gpushim_list_devices_sized("emu", room, ITEMS, &count, size));
    expect_resized(list, size, whole, sizeof *whole, known);

    memset(room, UNTOUCHED, sizeof room);
    for (int i = 0; i < ITEMS; i++) {
        device = gpushim_open(&(gpushim_options){.index = i});
        TRY(gpushim_describe_device_sized(device, (void *)(list + (size_t)i * size), size));
        close_device();
    }
    expect_resized(list, size, whole, sizeof *whole, known);
}
END_TEST

START_TEST(descriptions_of_parameters_come_in_the_callers_size)
{
    const size_t known = offsetof(gpushim_param_info, align);
    size_t size = _i ? sizeof(gpushim_param_info) + 16 : known, count;
    gpushim_param_info whole[ITEMS], room[2 * ITEMS];
    gpushim_kernel *kernel = gpushim_get_kernel(store_byte);
    TRY(gpushim_list_params(kernel, whole, ITEMS, &count));
    memset(room, UNTOUCHED, sizeof room);
    TRY(gpushim_list_params_sized(kernel, room, ITEMS, &count, size));
    expect_resized((unsigned char *)room, size, whole, sizeof *whole, known);
}
END_TEST

START_TEST(a_kernel_of_a_newer_abi_is_refused)
{
    struct gpushim__kernel kernel = gpushim__kernel__from_the_future;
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
    tcase_add_test(tcase, every_call_that_takes_a_config_knows_its_size);
    tcase_add_loop_test(tcase, descriptions_of_devices_come_in_the_callers_size, 0, 2);
    tcase_add_loop_test(tcase, descriptions_of_parameters_come_in_the_callers_size, 0, 2);
    tcase_add_test(tcase, a_kernel_of_a_newer_abi_is_refused);
}
