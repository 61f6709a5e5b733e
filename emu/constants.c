#include "constants.h"

#include "check/hooks.h"

#include <stdlib.h>
#include <string.h>

/* Of the greatest size, because a file that is used from a constructor may gain constants later. */
struct gpushim__bank {
    _Alignas(GPUSHIM__MEMORY_ALIGN) char bytes[GPUSHIM__MAX_CONSTANT_BYTES];
    const struct gpushim__file *file;
    struct gpushim__bank *next;
};

/* Needs the lock. The link that points to the file's bank, or else the NULL that ends the list. */
static struct gpushim__bank **link_to(struct gpushim__constants *constants,
                                      const struct gpushim__file *file)
{
    struct gpushim__bank **link = &constants->first;
    while (*link && (*link)->file != file)
        link = &(*link)->next;
    return link;
}

void *gpushim__constants_of(struct gpushim__constants *constants, const struct gpushim__file *file)
{
    pthread_mutex_lock(&constants->lock);
    struct gpushim__bank **link = link_to(constants, file), *bank = *link;
    if (!bank) {
        bank = *link = aligned_alloc(_Alignof(struct gpushim__bank), sizeof *bank);
        if (bank) {
            memset(bank, 0, sizeof *bank);
            bank->file = file;
        }
    }
    pthread_mutex_unlock(&constants->lock);
    return bank ? bank->bytes : NULL;
}

void gpushim__constants_forget(struct gpushim__constants *constants,
                               const struct gpushim__file *file)
{
    pthread_mutex_lock(&constants->lock);
    struct gpushim__bank **link = link_to(constants, file), *bank = *link;
    if (bank)
        *link = bank->next;
    pthread_mutex_unlock(&constants->lock);
    if (bank)
        gpushim__check_bank_freed(bank->bytes, sizeof bank->bytes);
    free(bank);
}

void gpushim__constants_destroy(struct gpushim__constants *constants)
{
    while (constants->first)
        gpushim__constants_forget(constants, constants->first->file);
    pthread_mutex_destroy(&constants->lock);
}
