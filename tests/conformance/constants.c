#include "conformance.h"

#if GPUSHIM_HOST
void add_constant_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
