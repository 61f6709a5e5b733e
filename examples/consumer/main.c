#include "sum.h"

int main(void)
{
    return print_sum();
}
