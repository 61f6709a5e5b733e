#include "conformance.h"

#if GPUSHIM_HOST
void add_device_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
