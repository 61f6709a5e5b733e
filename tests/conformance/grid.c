#include "conformance.h"

#if GPUSHIM_HOST
void add_grid_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
