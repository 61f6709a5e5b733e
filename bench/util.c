#include "util.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

void *must_alloc(size_t bytes)
{
    void *memory;
    if (posix_memalign(&memory, 4096, bytes) != 0)
        errx(EXIT_TROUBLE, "out of memory for %zu bytes", bytes);
    return memset(memory, 0, bytes);
}

int option_number(const char *what, const char *text, int least, int most)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < least || value > most)
        errx(EXIT_TROUBLE, "%s is '%s', but it takes a whole number from %d to %d", what, text,
             least, most);
    return (int)value;
}

static int by_value(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}
