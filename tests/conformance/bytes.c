#include "conformance.h"

#if GPUSHIM_HOST
void add_byte_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
