/* Public structs grow at their end, and zero is the default of every field. */
#include "internal.h"

#include <string.h>

static void resize(void *to, size_t to_size, const void *from, size_t from_size)
{
    if (from_size < to_size)
        memset(to, 0, to_size);
    memcpy(to, from, from_size < to_size ? from_size : to_size);
}

gpushim_status gpushim__read_sized(void *ours, size_t our_size, const void *theirs,
                                   size_t their_size, const char *type)
{
    for (size_t i = our_size; i < their_size; i++)
        if (((const unsigned char *)theirs)[i] != 0)
            return gpushim__fail(GPUSHIM_ERR_INVALID,
                                 "this %s sets a field at byte %zu, but this version of libgpushim "
                                 "knows only its first %zu bytes",
                                 type, i, our_size);

    resize(ours, our_size, theirs, their_size);
    return GPUSHIM_OK;
}

void gpushim__write_sized(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    resize(theirs, their_size, ours, our_size);
}

gpushim_status gpushim__check_list(const void *list, size_t room, const size_t *count,
                                   const char *call)
{
    if (!list && room > 0)
        return gpushim__fail(GPUSHIM_ERR_INVALID, "%s: the list is NULL, but its room is %zu", call,
                             room);
    return count ? GPUSHIM_OK : gpushim__refuse_null(call, "place for the count");
}
