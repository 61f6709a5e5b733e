#include "conformance.h"

#if GPUSHIM_HOST
void add_collective_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
