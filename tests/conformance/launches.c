#include "conformance.h"

#if GPUSHIM_HOST
void add_launch_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
