#include "conformance.h"

#if GPUSHIM_HOST
void add_event_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
