#include "support.h"

#include <ctype.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

gpushim_device *device;
gpushim_stream *stream;

static char row[160];

/* Every assertion that passes costs a write to the runner, so these speak only when they fail. */
#define FAIL(format, ...)                                                                          \
    ck_abort_msg("%s:%d: %s%s" format, file, line, row, *row ? ": " : "", __VA_ARGS__)

void clear_settings(void)
{
    static const char *const names[] = {
        "GPUSHIM_BACKEND",     "GPUSHIM_ENGINE",         "GPUSHIM_THREADS",
        "GPUSHIM_ATOMICS",     "GPUSHIM_CHECK",          "GPUSHIM_SEED",
        "GPUSHIM_LOG",         "GPUSHIM_EMU_DEVICES",    "GPUSHIM_CHECK_JSON",
        "GPUSHIM_CHECK_SARIF", "GPUSHIM_CHECK_SUPPRESS", "GPUSHIM_KERNELS",
        "GPUSHIM_PROFILE",     "GPUSHIM_PROFILE_BLOCKS", "GPUSHIM_TRACE"};
    for (unsigned i = 0; i < COUNT(names); i++)
        unsetenv(names[i]);
}

void open_device(void)
{
    device = gpushim_open(NULL);
    TRY(made(device));
    stream = gpushim_default_stream(device);
    TRY(made(stream));
}

void close_device(void)
{
    if (device)
        TRY(gpushim_close(device));
    device = NULL;
}

gpushim_stream *new_stream(void)
{
    gpushim_stream *created = gpushim_stream_create(device);
    TRY(made(created));
    return created;
}

gpushim_event *new_event(void)
{
    gpushim_event *created = gpushim_event_create(device);
    TRY(made(created));
    return created;
}

bool stream_is_done(gpushim_stream *which)
{
    bool done = false;
    TRY(gpushim_stream_query(which, &done));
    return done;
}

bool event_is_done(gpushim_event *which)
{
    bool done = false;
    TRY(gpushim_event_query(which, &done));
    return done;
}

static sem_t releases;

__attribute__((constructor)) static void prepare_releases(void)
{
    sem_init(&releases, 0, 0);
}

static void wait_for_release(void *user, gpushim_status status)
{
    (void)user, (void)status;
    while (sem_wait(&releases) != 0) {
    }
}

void hold(gpushim_stream *which)
{
    TRY(gpushim_stream_callback(which, wait_for_release, NULL));
}

void release(void)
{
    sem_post(&releases);
}

static void ignore(void *user, gpushim_log_level level, const char *message)
{
    (void)user, (void)level, (void)message;
}

void silence_log(void)
{
    TRY(gpushim_set_log_hook(ignore, NULL));
}

static void *checked(void *memory)
{
    ck_assert_msg(memory, "%s", gpushim_error_message());
    return memory;
}

void *managed(size_t bytes)
{
    return memset(checked(gpushim_alloc_managed(device, bytes)), 0, bytes);
}

void *pinned(size_t bytes)
{
    return memset(checked(gpushim_alloc_pinned(device, bytes)), 0, bytes);
}

void *upload(const void *data, size_t bytes)
{
    void *memory = checked(gpushim_alloc(device, bytes));
    TRY(gpushim_copy(stream, memory, data, bytes));
    return memory;
}

/* The top halves of two steps of a linear congruential generator. */
uint64_t random_bits(void)
{
    static uint64_t state = 1;
    uint64_t bits = 0;
    for (int half = 0; half < 2; half++) {
        state = state * 6364136223846793005u + 1;
        bits = bits << 32 | state >> 32;
    }
    return bits;
}

void *managed_noise(size_t bytes)
{
    unsigned char *noise = managed(bytes);
    for (size_t i = 0; i < bytes; i++)
        noise[i] = (unsigned char)random_bits();
    return noise;
}

uint64_t bits_of(const void *object, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, object, size);
    return bits;
}

TCase *add_case(Suite *suite, const char *name)
{
    TCase *tcase = tcase_create(name);
    tcase_set_timeout(tcase, 120);
    suite_add_tcase(suite, tcase);
    return tcase;
}

bool run_suite(Suite *suite)
{
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0;
}

void in_row(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(row, sizeof row, format, arguments);
    va_end(arguments);
}

gpushim_status made(const void *object)
{
    if (object)
        return GPUSHIM_OK;
    ck_assert_msg(gpushim_last_status() != GPUSHIM_OK, "a call gave NULL, and no status");
    return gpushim_last_status();
}

enum { TEXT_BYTES = 32 };

static char *next_text(void)
{
    static char texts[4][TEXT_BYTES];
    static unsigned used;
    return texts[used++ % COUNT(texts)];
}

const char *address(const void *pointer)
{
    char *text = next_text();
    snprintf(text, TEXT_BYTES, "%p", pointer);
    return text;
}

const char *decimal(size_t number)
{
    char *text = next_text();
    snprintf(text, TEXT_BYTES, "%zu", number);
    return text;
}

static bool both_digits(char left, char right)
{
    return isdigit((unsigned char)left) && isdigit((unsigned char)right);
}

bool mentions(const char *text, const char *part)
{
    size_t length = strlen(part);
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part))
        if ((at == text || !both_digits(at[-1], at[0])) && !both_digits(at[length - 1], at[length]))
            return true;
    return false;
}

void expect_success(const char *file, int line, gpushim_status got)
{
    if (got != GPUSHIM_OK)
        FAIL("%s: %s", gpushim_status_name(got), gpushim_error_message());
}

void expect_failure(const char *file, int line, gpushim_status got, gpushim_status want,
                    const char *const *parts)
{
    const char *message = gpushim_error_message();
    if (got != want)
        FAIL("got %s, not %s (%s)", gpushim_status_name(got), gpushim_status_name(want), message);
    if (gpushim_last_status() != want)
        FAIL("the last status is %s, not %s", gpushim_status_name(gpushim_last_status()),
             gpushim_status_name(want));
    for (; *parts; parts++)
        if (!mentions(message, *parts))
            FAIL("no \"%s\" in the message: %s", *parts, message);
}

void expect_equal(const char *file, int line, const char *what, unsigned index, long double got,
                  long double want)
{
    if (got != want)
        FAIL("%s is %.20Lg, not %.20Lg, at index %u", what, got, want, index);
}
