/* What the Check tests of the public API share: a device for each test, and assertions.
 * Check runs each test in a child, and neither workers nor CUDA survive a fork, so devices are
 * opened in a checked fixture or in the test itself. */
#ifndef GPUSHIM_TESTS_SUPPORT_H
#define GPUSHIM_TESTS_SUPPORT_H

#include <check.h>
#include <gpushim.h>
#include <stdbool.h>
#include <stdint.h>

#define COUNT(array) ((unsigned)(sizeof(array) / sizeof *(array)))
#define SIZE_MAX_TEXT "18446744073709551615"

/* ---- The test's device ----------------------------------------------------------------------- */

extern gpushim_device *device;
extern gpushim_stream *stream; /* its default one */

/* Unset every GPUSHIM_* variable, so that the caller's settings do not reach the tests. */
void clear_settings(void);

void open_device(void);
void close_device(void); /* unless the test has closed it and set `device` to NULL */

gpushim_stream *new_stream(void);
gpushim_event *new_event(void);
bool stream_is_done(gpushim_stream *which);
bool event_is_done(gpushim_event *which);

/* Stop a stream at its present end, with a callback, until release(). CUDA may run callbacks one
 * at a time, and may wait for them when it allocates or first loads a kernel. So on a GPU only one
 * stream is held at once, and a test does both of those first. */
void hold(gpushim_stream *which);
void release(void);

/* For faults that are meant, and would only alarm a reader of the log. */
void silence_log(void);

/* Memory that lives until the device is closed. */
void *managed(size_t bytes) __attribute__((returns_nonnull)); /* zeroed */
void *pinned(size_t bytes) __attribute__((returns_nonnull));  /* zeroed */
void *upload(const void *data, size_t bytes) __attribute__((returns_nonnull));

/* The same sequence in every run of a test. */
uint64_t random_bits(void);

/* Random bytes that live until the device is closed. */
void *managed_noise(size_t bytes) __attribute__((returns_nonnull));

/* The bits of an object of up to 8 bytes. */
uint64_t bits_of(const void *object, size_t size);

/* A test case whose time limit is there only to end a hang. */
TCase *add_case(Suite *suite, const char *name);

/* Run and free a suite. Returns whether all of it passed. */
bool run_suite(Suite *suite);

/* ---- Assertions ------------------------------------------------------------------------------ */

#define BLOCKS(count, size) (&(gpushim_config){.grid = {count}, .block = {size}})

#define TRY(call) expect_success(__FILE__, __LINE__, call)

/* Launch on the default stream, and wait. */
#define RUN(kernel, ...)                                                                           \
    do {                                                                                           \
        TRY(gpushim_launch(kernel, stream, __VA_ARGS__));                                          \
        TRY(gpushim_sync(stream));                                                                 \
    } while (0)

/* `call` gives `status`, as does gpushim_last_status(), and the message mentions each string. */
#define FAILS(call, status, ...)                                                                   \
    expect_failure(__FILE__, __LINE__, call, status, (const char *const[]){__VA_ARGS__, NULL})
#define REFUSED(call, ...) FAILS(call, GPUSHIM_ERR_INVALID, __VA_ARGS__)

/* `got` equals `want` for each `i` below `count`. A long double holds every value of either. */
#define EXPECT_EACH(i, count, got, want)                                                           \
    do {                                                                                           \
        for (unsigned i = 0; i < (count); i++) {                                                   \
            __typeof__(got) actual = (got);                                                        \
            __typeof__(want) wanted = (want);                                                      \
            expect_equal(__FILE__, __LINE__, #got, i, (long double)actual, (long double)wanted);   \
        }                                                                                          \
    } while (0)

/* Name the table row that the assertions above are about, for their messages. */
void in_row(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The status of a call that makes something. */
gpushim_status made(const void *object);

/* A pointer or a number as messages give it. The text lasts for the next three calls of either. */
const char *address(const void *pointer);
const char *decimal(size_t number);

/* Whether `text` holds `part`, and not as a piece of a longer number. */
bool mentions(const char *text, const char *part);

void expect_success(const char *file, int line, gpushim_status got);
void expect_failure(const char *file, int line, gpushim_status got, gpushim_status want,
                    const char *const *parts);
void expect_equal(const char *file, int line, const char *what, unsigned index, long double got,
                  long double want);

#endif
