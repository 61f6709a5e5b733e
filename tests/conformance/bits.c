#include "conformance.h"

#if GPUSHIM_HOST
void add_bit_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
