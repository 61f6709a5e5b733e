/* The GPUSHIM_* variables and gpushim_options. What was chosen is read from the log. */
#include "emu.h"

#include <stdlib.h>
#include <string.h>

/* Opens a device with one variable set, and launches a kernel on it. */
static gpushim_status launch_with(const char *name, const char *value)
{
    setenv("GPUSHIM_LOG", "info", 1);
    setenv(name, value, 1);
    collect_log();
    open_device();
    unsigned *count = managed(sizeof *count);
    gpushim_status status = gpushim_launch(count_threads, stream, BLOCKS(1, 1), count);
    TRY(gpushim_free(device, count));
    close_device();
    return status;
}

static const struct {
    const char *name, *value, *effect;
} good[] = {
    {"GPUSHIM_BACKEND", "emu", "emu, because it was asked for"},
    {"GPUSHIM_BACKEND", "EMU", "emu, because it was asked for"},
    {"GPUSHIM_BACKEND", " \tEmu \r\n", "emu, because it was asked for"},
    {"GPUSHIM_BACKEND", "\xef\xbb\xbf Emu\r", "emu, because it was asked for"},
    {"GPUSHIM_BACKEND", "\xef\xbb\xbf\r", "has no GPU code"},
    {"GPUSHIM_BACKEND", "Auto\r", "has no GPU code"},
    {"GPUSHIM_BACKEND", "", "has no GPU code"},
    {"GPUSHIM_BACKEND", " \r", "has no GPU code"},
    {"GPUSHIM_ENGINE", " THREAD\r", "because GPUSHIM_ENGINE is thread"},
    {"GPUSHIM_ENGINE", "auto", "not built with gpushim-cc"},
    {"GPUSHIM_ENGINE", "", "not built with gpushim-cc"},
    {"GPUSHIM_ATOMICS", "Mutex\r", "mutex atomics"},
    {"GPUSHIM_ATOMICS", " NATIVE", "native atomics"},
    {"GPUSHIM_ATOMICS", "", "native atomics"},
    {"GPUSHIM_THREADS", "1", "1 worker"},
    {"GPUSHIM_THREADS", " 17 \r", "17 workers"},
    {"GPUSHIM_THREADS", "010", "10 workers"},
    {"GPUSHIM_THREADS", "1024", "1024 workers"},
    {"GPUSHIM_THREADS", " ", "worker"},
    {"GPUSHIM_LOG", " Debug\r", "launch of 'count_threads'"},
    {"GPUSHIM_CHECK", "None\r", "has no GPU code"},
    {"GPUSHIM_CHECK", "ALL", "emu, because GPUSHIM_CHECK is set"},
    {"GPUSHIM_CHECK", "memory, Race ,leak", "emu, because GPUSHIM_CHECK is set"},
};

START_TEST(values_ignore_case_and_spaces_and_empty_means_unset)
{
    TRY(launch_with(good[_i].name, good[_i].value));
    ck_assert_msg(mentions(collected_log(), good[_i].effect), "%s='%s' gave:\n%s", good[_i].name,
                  good[_i].value, collected_log());
}
END_TEST

static const struct {
    const char *name, *value, *quoted, *choices;
} bad[] = {
    {"GPUSHIM_BACKEND", "cpu", "'cpu'", "auto, cuda, emu"},
    {"GPUSHIM_BACKEND", "em", "'em'", "auto, cuda, emu"},
    {"GPUSHIM_BACKEND", " emulator\r", "'emulator'", "auto, cuda, emu"},
    {"GPUSHIM_BACKEND", "%s%n", "'%s%n'", "auto, cuda, emu"},
    {"GPUSHIM_ENGINE", "thr ead", "'thr ead'", "auto, thread, warp"},
    {"GPUSHIM_ATOMICS", "1", "'1'", "native, mutex"},
    {"GPUSHIM_LOG", "verbose", "'verbose'", "error, warn, info, debug"},
    {"GPUSHIM_CHECK", "race,leaks", "'leaks'", "memory, race, sync, init, leak"},
    {"GPUSHIM_THREADS", "0", "'0'", "1 to 1024"},
    {"GPUSHIM_THREADS", "1025", "'1025'", "1 to 1024"},
    {"GPUSHIM_THREADS", "-1", "'-1'", "1 to 1024"},
    {"GPUSHIM_THREADS", "2.5", "'2.5'", "1 to 1024"},
    {"GPUSHIM_THREADS", "4 cores", "'4 cores'", "1 to 1024"},
    {"GPUSHIM_THREADS", "4294967298", "'4294967298'", "1 to 1024"},
    {"GPUSHIM_THREADS", "18446744073709551618", "'18446744073709551618'", "1 to 1024"},
    {"GPUSHIM_SEED", "random", "'random'", "whole number"},
    {"GPUSHIM_EMU_DEVICES", "0", "'0'", "1 to 64"},
    {"GPUSHIM_EMU_DEVICES", "65", "'65'", "1 to 64"},
    {"GPUSHIM_EMU_DEVICES", "0,1", "'0,1'", "1 to 64"},
};

START_TEST(an_unknown_value_fails_the_open_with_the_choices)
{
    setenv(bad[_i].name, bad[_i].value, 1);
    REFUSED(made(gpushim_open(NULL)), bad[_i].name, bad[_i].quoted, bad[_i].choices);
    unsetenv(bad[_i].name);
    open_device();
    close_device();
}
END_TEST

static const struct {
    const char *value;
    int count;
} device_counts[] = {{"", 1}, {"1", 1}, {" 2\r", 2}, {"64", 64}};

START_TEST(gpushim_emu_devices_says_how_many_are_listed_and_open)
{
    size_t listed = 0;
    int count = device_counts[_i].count;
    setenv("GPUSHIM_EMU_DEVICES", device_counts[_i].value, 1);
    TRY(gpushim_list_devices("emu", NULL, 0, &listed));
    ck_assert_int_eq((int)listed, count);
    FAILS(made(gpushim_open(&(gpushim_options){.index = count})), GPUSHIM_ERR_UNAVAILABLE,
          decimal(listed));
    device = gpushim_open(&(gpushim_options){.index = count - 1});
    TRY(made(device));
    close_device();
}
END_TEST

START_TEST(a_list_refuses_the_settings_that_an_open_would)
{
    setenv("GPUSHIM_EMU_DEVICES", "many", 1);
    REFUSED(gpushim_list_devices("emu", NULL, 0, &(size_t){0}), "GPUSHIM_EMU_DEVICES", "'many'");
}
END_TEST

START_TEST(the_choices_follow_a_value_of_any_length)
{
    char value[5000] = "";
    memset(value, 'x', sizeof value - 1);
    setenv("GPUSHIM_ENGINE", value, 1);
    REFUSED(made(gpushim_open(NULL)), "GPUSHIM_ENGINE", "xxx", "auto, thread, warp");
}
END_TEST

START_TEST(options_win_over_the_environment)
{
    setenv("GPUSHIM_BACKEND", _i ? "cuda" : "mistyped", 1);
    device = gpushim_open(&(gpushim_options){.backend = " Emu"});
    TRY(made(device));
    ck_assert_str_eq(gpushim_backend_name(device), "emu");
    close_device();
}
END_TEST

START_TEST(blank_options_leave_it_to_the_environment)
{
    setenv("GPUSHIM_BACKEND", "mistyped", 1);
    REFUSED(made(gpushim_open(&(gpushim_options){0})), "GPUSHIM_BACKEND", "mistyped");
    REFUSED(made(gpushim_open(&(gpushim_options){.backend = ""})), "GPUSHIM_BACKEND", "mistyped");
}
END_TEST

START_TEST(cuda_never_falls_back)
{
    setenv("GPUSHIM_BACKEND", "cuda", 1);
    device = gpushim_open(NULL);
    if (!device) {
        FAILS(made(device), GPUSHIM_ERR_UNAVAILABLE, NULL);
        return;
    }
    FAILS(gpushim_launch(count_threads, gpushim_default_stream(device), BLOCKS(1, 1), NULL),
          GPUSHIM_ERR_NO_CODE, "count_threads");
    close_device();
}
END_TEST

START_TEST(the_warp_engine_never_falls_back)
{
    FAILS(launch_with("GPUSHIM_ENGINE", "Warp"), GPUSHIM_ERR_NO_CODE, "count_threads",
          "gpushim-cc");
}
END_TEST

START_TEST(a_device_keeps_the_settings_that_it_was_opened_with)
{
    open_device();
    setenv("GPUSHIM_ENGINE", "warp", 1);
    gpushim_device *later = gpushim_open(NULL);
    unsigned *count = managed(sizeof *count);
    RUN(count_threads, BLOCKS(2, 3), count);
    FAILS(gpushim_launch(count_threads, gpushim_default_stream(later), BLOCKS(2, 3), count),
          GPUSHIM_ERR_NO_CODE, "GPUSHIM_ENGINE");
    ck_assert_uint_eq(*count, 6);
    TRY(gpushim_close(later));
    close_device();
}
END_TEST

void add_settings_tests(TCase *tcase)
{
    tcase_add_loop_test(tcase, values_ignore_case_and_spaces_and_empty_means_unset, 0, COUNT(good));
    tcase_add_loop_test(tcase, an_unknown_value_fails_the_open_with_the_choices, 0, COUNT(bad));
    tcase_add_loop_test(tcase, gpushim_emu_devices_says_how_many_are_listed_and_open, 0,
                        COUNT(device_counts));
    tcase_add_test(tcase, a_list_refuses_the_settings_that_an_open_would);
    tcase_add_test(tcase, the_choices_follow_a_value_of_any_length);
    tcase_add_loop_test(tcase, options_win_over_the_environment, 0, 2);
    tcase_add_test(tcase, blank_options_leave_it_to_the_environment);
    tcase_add_test(tcase, cuda_never_falls_back);
    tcase_add_test(tcase, the_warp_engine_never_falls_back);
    tcase_add_test(tcase, a_device_keeps_the_settings_that_it_was_opened_with);
}
