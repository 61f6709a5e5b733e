/* Opens a device as the environment says, and prints its back end or why there is none. */
#include <gpushim.h>
#include <stdio.h>

int main(void)
{
    gpushim_device *device = gpushim_open(NULL);
    if (!device) {
        printf("%s: %s\n", gpushim_status_name(gpushim_last_status()), gpushim_error_message());
        return 0;
    }
    puts(gpushim_backend_name(device));
    return gpushim_close(device) != GPUSHIM_OK;
}
