#include "conformance.h"

#if GPUSHIM_HOST
void add_rank_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
