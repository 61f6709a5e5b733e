/* Lists and descriptions of devices, and several devices at once. */
#include "conformance.h"

#include <stdlib.h>
#include <string.h>

enum { ROOM = 128, EMULATED = 3, TURNS = 200000 };

static gpushim_device_info list[ROOM];

static size_t list_all(const char *backend)
{
    size_t count = 0;
    TRY(gpushim_list_devices(backend, list, ROOM, &count));
    ck_assert(count >= 1 && count <= ROOM);
    return count;
}

static gpushim_device_info describe(gpushim_device *which)
{
    gpushim_device_info info;
    TRY(gpushim_describe_device(which, &info));
    return info;
}

static void emulate_several(void)
{
    setenv("GPUSHIM_EMU_DEVICES", decimal(EMULATED), 1);
}

/* The last of this back end's devices, which on a machine with one GPU is the test's own again. */
static gpushim_device *open_another(void)
{
    emulate_several();
    int last = (int)list_all(gpushim_backend_name(device)) - 1;
    gpushim_device *other = gpushim_open(&(gpushim_options){.index = last});
    TRY(made(other));
    return other;
}

/* ---- Lists and descriptions ------------------------------------------------------------------ */

START_TEST(the_list_has_the_gpus_and_then_the_emulated_devices)
{
    ck_assert_uint_eq(list_all("emu"), 1);
    emulate_several();
    size_t gpus = list_all(NULL) - EMULATED;
    for (size_t i = 0; i < gpus + EMULATED; i++) {
        ck_assert_str_eq(list[i].backend, i < gpus ? "cuda" : "emu");
        ck_assert_int_eq(list[i].index, (int)(i < gpus ? i : i - gpus));
    }
    ck_assert_uint_eq(list_all(" Emu\r"), EMULATED);
    if (gpus > 0 || !mode.emulated)
        ck_assert_uint_eq(list_all("cuda"), gpus);
    else
        FAILS(gpushim_list_devices("cuda", list, ROOM, &gpus), GPUSHIM_ERR_UNAVAILABLE, NULL);
}
END_TEST

START_TEST(a_list_stays_within_its_room_and_counts_the_rest)
{
    emulate_several();
    for (unsigned room = 0; room <= EMULATED + 1; room++) {
        size_t count = 0;
        for (unsigned i = 0; i < ROOM; i++)
            list[i].index = -1;
        in_row("room for %u", room);
        TRY(gpushim_list_devices("emu", room ? list : NULL, room, &count));
        ck_assert_uint_eq(count, EMULATED);
        EXPECT_EACH(i, ROOM, list[i].index, i < room && i < EMULATED ? (int)i : -1);
    }
}
END_TEST

START_TEST(a_bad_request_for_descriptions_is_refused)
{
    size_t count = 7;
    REFUSED(gpushim_list_devices("opencl", list, ROOM, &count), "opencl", "cuda", "emu");
    REFUSED(gpushim_list_devices("emu", NULL, 1, &count), "NULL");
    REFUSED(gpushim_list_devices("emu", list, ROOM, NULL), "NULL");
    REFUSED(gpushim_describe_device(device, NULL), "NULL");
    REFUSED(gpushim_describe_device(NULL, list), "device", "NULL");
    ck_assert_uint_eq(count, 7);
}
END_TEST

START_TEST(each_listed_device_opens_and_describes_itself_alike)
{
    emulate_several();
    size_t count = list_all(gpushim_backend_name(device));
    for (const gpushim_device_info *want = list; want < list + count; want++) {
        gpushim_device *opened =
            gpushim_open(&(gpushim_options){.backend = want->backend, .index = want->index});
        gpushim_device_info got = describe(opened);
        TRY(gpushim_close(opened));
        ck_assert_str_eq(got.backend, want->backend);
        ck_assert_int_eq(got.index, want->index);
        ck_assert_str_eq(got.name, want->name);
        ck_assert_uint_eq(got.memory_bytes, want->memory_bytes);
        ck_assert_uint_eq(got.multiprocessors, want->multiprocessors);
        ck_assert_uint_eq(got.max_shared_bytes, want->max_shared_bytes);
    }
    FAILS(made(gpushim_open(&(gpushim_options){.index = (int)count})), GPUSHIM_ERR_UNAVAILABLE,
          decimal(count));
}
END_TEST

START_TEST(a_description_has_cudas_figures)
{
    gpushim_device_info info = describe(device);
    ck_assert_uint_gt(strnlen(info.name, sizeof info.name) % sizeof info.name, 0);
    ck_assert_uint_gt(info.memory_bytes, 1 << 20);
    ck_assert_uint_eq(info.warp_size, 32);
    ck_assert_uint_eq(info.max_block_threads, 1024);
    EXPECT_EACH(i, 3, info.max_block[i], i < 2 ? 1024 : 64);
    EXPECT_EACH(i, 3, info.max_grid[i], i < 1 ? INT32_MAX : 65535);
    ck_assert_uint_eq(info.shared_bytes, 48 * 1024);
    ck_assert_uint_ge(info.max_shared_bytes, info.shared_bytes);
    ck_assert_uint_eq(info.constant_bytes, 64 * 1024);
    if (mode.emulated) {
        ck_assert_str_eq(decimal(info.multiprocessors), getenv("GPUSHIM_THREADS"));
        ck_assert(info.compute_major == 0 && info.compute_minor == 0 && info.cooperative);
    } else {
        ck_assert(info.multiprocessors > 0 && info.compute_major > 0);
    }
}
END_TEST

/* `field` of `config` may be `limit`, and no more. */
static void expect_limit(gpushim_config *config, size_t *field, size_t limit, size_t threads)
{
    unsigned *count = managed(sizeof *count);
    size_t before = *field;
    *field = limit + 1;
    REFUSED(gpushim_launch(count_threads, stream, config, count), decimal(limit + 1),
            decimal(limit));
    *field = limit;
    RUN(count_threads, config, count);
    EXPECT_EACH(i, 1, *count, threads);
    *field = before;
}

START_TEST(launches_take_just_what_the_description_says)
{
    gpushim_device_info info = describe(device);
    gpushim_config config = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    for (unsigned axis = 0; axis < 3; axis++) {
        in_row("axis %u", axis);
        expect_limit(&config, &config.block[axis], info.max_block[axis], info.max_block[axis]);
        if (axis > 0) /* the widest grid takes too long */
            expect_limit(&config, &config.grid[axis], info.max_grid[axis], info.max_grid[axis]);
    }
    in_row("shared memory");
    expect_limit(&config, &config.shared_bytes, info.shared_bytes, 1);
    expect_limit(&config, &config.shared_limit, info.max_shared_bytes, 1);

    config.cooperative = true;
    gpushim_status status = gpushim_launch(count_threads, stream, &config, managed(4));
    ck_assert_int_eq(status == GPUSHIM_OK, info.cooperative);
}
END_TEST

START_TEST(only_a_gpu_has_native_handles)
{
    REFUSED(made(gpushim_native_context(NULL)), "device", "NULL");
    REFUSED(made(gpushim_native_stream(NULL)), "stream", "NULL");
    if (mode.emulated) {
        FAILS(made(gpushim_native_context(device)), GPUSHIM_ERR_UNAVAILABLE, "emu");
        FAILS(made(gpushim_native_stream(stream)), GPUSHIM_ERR_UNAVAILABLE, "emu");
        return;
    }
    gpushim_device *same_card = gpushim_open(NULL);
    void *context = gpushim_native_context(device), *native = gpushim_native_stream(stream);
    void *another = gpushim_native_stream(new_stream());
    ck_assert(context && native && another && another != native);
    ck_assert_ptr_eq(gpushim_native_stream(stream), native);
    ck_assert_ptr_eq(gpushim_native_context(same_card), context);
    TRY(gpushim_close(same_card));
}
END_TEST

/* ---- Several at once ------------------------------------------------------------------------- */

START_TEST(all_devices_may_be_busy_at_once)
{
    gpushim_device *devices[ROOM];
    unsigned *states[ROOM], got[ROOM];
    emulate_several();
    unsigned count = (unsigned)list_all(gpushim_backend_name(device));
    for (unsigned i = 0; i < count; i++) {
        devices[i] = gpushim_open(&(gpushim_options){.index = (int)i});
        states[i] = gpushim_alloc(devices[i], sizeof(unsigned));
        TRY(gpushim_fill(gpushim_default_stream(devices[i]), states[i], 0, sizeof(unsigned)));
    }
    for (unsigned i = 0; i < 2 * count; i++)
        TRY(gpushim_launch(stir, gpushim_default_stream(devices[i % count]), BLOCKS(1, 1),
                           states[i % count], i % count, TURNS));
    for (unsigned i = 0; i < count; i++) {
        TRY(gpushim_copy(gpushim_default_stream(devices[i]), &got[i], states[i], sizeof *got));
        TRY(gpushim_close(devices[i]));
    }
    EXPECT_EACH(i, count, got[i], stirred(0, i, 2 * TURNS));
}
END_TEST

struct handover {
    const unsigned *from;
    unsigned to;
};

static void hand_over(void *user, gpushim_status status)
{
    struct handover *handover = user;
    handover->to = status == GPUSHIM_OK ? *handover->from : 0;
}

START_TEST(a_stream_may_wait_for_another_device)
{
    gpushim_device *other = open_another();
    gpushim_stream *waiting = gpushim_default_stream(other);
    gpushim_event *event = new_event();
    unsigned *state = pinned(sizeof *state);
    struct handover handover = {.from = state};
    TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), state, 1, TURNS));
    TRY(gpushim_event_record(event, stream));
    TRY(gpushim_stream_wait(waiting, event));
    TRY(gpushim_stream_callback(waiting, hand_over, &handover));
    TRY(gpushim_close(other));
    ck_assert_uint_eq(handover.to, stirred(0, 1, TURNS));
}
END_TEST

START_TEST(a_device_may_be_closed_while_another_has_a_wait_for_it_queued)
{
    gpushim_device *other = open_another();
    gpushim_event *event = gpushim_event_create(other);
    TRY(gpushim_event_record(event, gpushim_default_stream(other)));
    TRY(gpushim_launch(stir, stream, BLOCKS(1, 1), pinned(sizeof(unsigned)), 1, 10 * TURNS));
    TRY(gpushim_stream_wait(stream, event));
    TRY(gpushim_close(other));
    expect_usable();
}
END_TEST

START_TEST(a_stream_cannot_wait_for_another_back_end)
{
    gpushim_device *emulated = gpushim_open(&(gpushim_options){.backend = "emu"});
    gpushim_event *ours = new_event(), *theirs = gpushim_event_create(emulated);
    TRY(gpushim_event_record(ours, stream));
    TRY(gpushim_event_record(theirs, gpushim_default_stream(emulated)));
    REFUSED(gpushim_stream_wait(stream, theirs), "cuda", "emu");
    REFUSED(gpushim_stream_wait(gpushim_default_stream(emulated), ours), "cuda", "emu");
    TRY(gpushim_close(emulated));
}
END_TEST

/* The state goes back and forth. Either the receiver or the sender makes each copy. */
START_TEST(emulated_devices_may_copy_between_them)
{
    enum { LEGS = 6 };
    gpushim_device *devices[] = {device, open_another()};
    gpushim_stream *streams[2];
    gpushim_event *events[2];
    unsigned *states[2], got = 0, want = 0;
    for (unsigned i = 0; i < 2; i++) {
        streams[i] = gpushim_default_stream(devices[i]);
        events[i] = gpushim_event_create(devices[i]);
        states[i] = gpushim_alloc(devices[i], sizeof got);
    }
    REFUSED(gpushim_copy(stream, states[1] + 1, states[0], sizeof got), "destination");
    TRY(gpushim_fill(stream, states[0], 0, sizeof got));
    for (unsigned leg = 0; leg < LEGS; leg++) {
        unsigned from = leg % 2, to = !from;
        TRY(gpushim_launch(stir, streams[from], BLOCKS(1, 1), states[from], leg, TURNS));
        if (_i)
            TRY(gpushim_copy_async(streams[from], states[to], states[from], sizeof got));
        TRY(gpushim_event_record(events[from], streams[from]));
        TRY(gpushim_stream_wait(streams[to], events[from]));
        if (!_i)
            TRY(gpushim_copy_async(streams[to], states[to], states[from], sizeof got));
    }
    TRY(gpushim_copy(stream, &got, states[0], sizeof got));
    TRY(gpushim_close(devices[1]));
    for (unsigned leg = 0; leg < LEGS; leg++)
        want = stirred(want, leg, TURNS);
    ck_assert_uint_eq(got, want);
}
END_TEST

START_TEST(a_fault_neither_spreads_to_nor_holds_up_a_device_that_waits)
{
    gpushim_device *doomed = open_another();
    gpushim_stream *theirs = gpushim_default_stream(doomed);
    gpushim_event *event = gpushim_event_create(doomed);
    silence_log();
    hold(theirs);
    TRY(gpushim_launch(trap_if, theirs, BLOCKS(1, 1), true));
    TRY(gpushim_event_record(event, theirs));
    TRY(gpushim_stream_wait(stream, event));
    release();

    expect_usable();
    FAILS(gpushim_sync(theirs), GPUSHIM_ERR_FAULT, "trap_if");
    FAILS(gpushim_stream_wait(stream, event), GPUSHIM_ERR_FAULT, "trap_if");
    expect_usable();
    FAILS(gpushim_close(doomed), GPUSHIM_ERR_FAULT, "trap_if");
    expect_usable();
}
END_TEST

void add_device_tests(TCase *tcase)
{
    tcase_add_test(tcase, the_list_has_the_gpus_and_then_the_emulated_devices);
    tcase_add_test(tcase, a_list_stays_within_its_room_and_counts_the_rest);
    tcase_add_test(tcase, a_bad_request_for_descriptions_is_refused);
    tcase_add_test(tcase, each_listed_device_opens_and_describes_itself_alike);
    tcase_add_test(tcase, a_description_has_cudas_figures);
    tcase_add_test(tcase, launches_take_just_what_the_description_says);
    tcase_add_test(tcase, only_a_gpu_has_native_handles);
    tcase_add_test(tcase, all_devices_may_be_busy_at_once);
    tcase_add_test(tcase, a_stream_may_wait_for_another_device);
    tcase_add_test(tcase, a_device_may_be_closed_while_another_has_a_wait_for_it_queued);
    if (!mode.emulated) {
        tcase_add_test(tcase, a_stream_cannot_wait_for_another_back_end);
        return;
    }
    tcase_add_loop_test(tcase, emulated_devices_may_copy_between_them, 0, 2);
    tcase_add_test(tcase, a_fault_neither_spreads_to_nor_holds_up_a_device_that_waits);
}
