#include "conformance.h"

#if GPUSHIM_HOST
void add_load_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
