/* Public structs grow at their end, and zero is the default of every field. */
#include "internal.h"

#include <string.h>

gpushim_status gpushim__read_sized(void *ours, size_t our_size, const void *theirs,
                                   size_t their_size, const char *type)
{
    for (size_t i = our_size; i < their_size; i++)
        if (((const unsigned char *)theirs)[i] != 0)
            return gpushim__fail(GPUSHIM_ERR_INVALID,
                                 "this %s sets a field at byte %zu, but this version of libgpushim "
                                 "knows only its first %zu bytes",
                                 type, i, our_size);

    memset(ours, 0, our_size);
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return GPUSHIM_OK;
}
