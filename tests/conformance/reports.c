#include "conformance.h"

#if GPUSHIM_HOST
void add_report_tests(TCase *tcase)
{
    (void)tcase;
}
#endif
