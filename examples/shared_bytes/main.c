/* What a Java kernel gets from Rootbeer, in C: shared memory as an array of bytes (bytes.c), the
 * three fences (fences.c) and the atomics on global memory (atomics.c).
 *
 *     gpushim-cc *.c -lm -o shared_bytes
 *     ./shared_bytes
 */
#include "parts.h"

int main(int argc, char **argv)
{
    if (argc > 1)
        errx(2, "takes no arguments, but was given '%s'", argv[1]);
    gpushim_device *device = gpushim_open(NULL);
    if (!device)
        check(gpushim_last_status());

    show_types(device);
    show_references(device);
    show_fences(device);
    show_atomics(device);

    printf("All four parts match plain C on back end %s.\n", gpushim_backend_name(device));
    check(gpushim_close(device));
    return 0;
}
