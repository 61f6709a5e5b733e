/* The GPUSHIM_* variables, as read when a device is opened. */
#ifndef GPUSHIM_LIB_SETTINGS_H
#define GPUSHIM_LIB_SETTINGS_H

#include <gpushim.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum gpushim__backend_choice { GPUSHIM__BACKEND_AUTO, GPUSHIM__BACKEND_CUDA, GPUSHIM__BACKEND_EMU };
enum gpushim__engine { GPUSHIM__ENGINE_AUTO, GPUSHIM__ENGINE_THREAD, GPUSHIM__ENGINE_WARP };

/* In the order of their names in GPUSHIM_CHECK. */
enum {
    GPUSHIM__CHECK_MEMORY = 1,
    GPUSHIM__CHECK_RACE = 2,
    GPUSHIM__CHECK_SYNC = 4,
    GPUSHIM__CHECK_INIT = 8,
    GPUSHIM__CHECK_LEAK = 16,
    GPUSHIM__CHECK_ALL = 31,
    GPUSHIM__CHECK_STRICT = 32 /* which implies the check of races */
};

enum { GPUSHIM__MAX_WORKERS = 1024 };

struct gpushim__settings {
    enum gpushim__backend_choice backend;
    enum gpushim__engine engine;
    unsigned workers; /* 0: one per CPU, until opening an emulated device settles it */
    int emu_devices;
    bool mutex_atomics;
    bool seeded;
    uint64_t seed;
    unsigned check; /* GPUSHIM__CHECK_* */
    bool profile;
    uint64_t profiled_blocks; /* the most of one launch; 0: all */
};

/* Read the environment and set the log level. `backend`, if not blank, wins over its variable. */
gpushim_status gpushim__read_settings(struct gpushim__settings *settings, const char *backend);

/* A variable that names a file, without the spaces around it; "" if it is unset, or if the
 * program has more rights than its user. */
gpushim_status gpushim__read_path(const char *name, char path[PATH_MAX]);

/* The GPUSHIM__CHECK_* bit of this name in GPUSHIM_CHECK, or 0. */
unsigned gpushim__check_named(const char *name, size_t length);

/* Read only what shapes a list of devices. A blank `backend` gives GPUSHIM__BACKEND_AUTO. */
gpushim_status gpushim__read_list_settings(struct gpushim__settings *settings, const char *backend);

#endif
