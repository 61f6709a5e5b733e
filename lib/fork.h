/* What each file does about a fork. The child has one thread, so any lock that another held stays
 * held. A file whose state the child goes on using has the forking thread take its lock. One whose
 * lock may be held for long, or guards only what the child drops, makes it anew in the child. */
#ifndef GPUSHIM_LIB_FORK_H
#define GPUSHIM_LIB_FORK_H

#include <pthread.h>

/* A fork takes locks from the last of these to the first, which is the order of all other code.
 * Each is a constructor's priority, and pthread_atfork runs the latest `before` first. */
enum {
    GPUSHIM__INNERMOST_LOCK = 101,
    GPUSHIM__CHECKER_LOCK,
    GPUSHIM__ALLOCATIONS_LOCK,
    GPUSHIM__CUDA_OBJECTS_LOCK,
    GPUSHIM__CUDA_MODULES_LOCK
};

/* Once in a file. */
#define GPUSHIM__AT_FORK(rank, before, in_parent, in_child)                                        \
    __attribute__((constructor(rank))) static void watch_forks(void)                               \
    {                                                                                              \
        pthread_atfork(before, in_parent, in_child);                                               \
    }

/* `in_child` runs with the lock held, and may be NULL. */
#define GPUSHIM__LOCK_AT_FORK(rank, lock, in_child)                                                \
    static void lock_for_fork(void)                                                                \
    {                                                                                              \
        pthread_mutex_lock(&(lock));                                                               \
    }                                                                                              \
    static void unlock_after_fork(void)                                                            \
    {                                                                                              \
        pthread_mutex_unlock(&(lock));                                                             \
    }                                                                                              \
    static void unlock_in_child(void)                                                              \
    {                                                                                              \
        void (*fix_up)(void) = in_child;                                                           \
        if (fix_up)                                                                                \
            fix_up();                                                                              \
        unlock_after_fork();                                                                       \
    }                                                                                              \
    GPUSHIM__AT_FORK(rank, lock_for_fork, unlock_after_fork, unlock_in_child)

#define GPUSHIM__AFTER_FORK(in_child)                                                              \
    GPUSHIM__AT_FORK(GPUSHIM__INNERMOST_LOCK, NULL, NULL, in_child)

#endif
