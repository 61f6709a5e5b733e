/* Kernels whose stacks are hard to size. Each has frames of a known number of tens of kilobytes. */
#include <gpushim/kernel.h>

#define CALLED static __attribute__((noinline))

/* A frame that stays in use while `call` runs. */
#define FRAME(tens, at, call)                                                                      \
    volatile char bytes[(tens) * 10000];                                                           \
    bytes[at] = 1;                                                                                 \
    int result = call;                                                                             \
    return result + bytes[(at) / 2]

CALLED int two(int at)
{
    FRAME(2, at, 0);
}

CALLED int three(int at)
{
    FRAME(3, at, 1);
}

CALLED int one_then_two(int at)
{
    FRAME(1, at, two(at));
}

GPUSHIM_KERNEL(small, (int *, p))
{
    *p = 1;
}

GPUSHIM_KERNEL(chain, (int *, p))
{
    *p = one_then_two(*p);
}

/* gcc may fold this into `chain`. */
GPUSHIM_KERNEL(twin, (int *, p))
{
    *p = one_then_two(*p);
}

GPUSHIM_KERNEL(siblings, (int *, p))
{
    *p = two(p[0]) + three(p[1]);
}

/* gcc specialises this as cloned.constprop.0, or cloned.isra.0. */
CALLED int cloned(const int *at, int constant)
{
    FRAME(4, *at, constant * 3);
}

GPUSHIM_KERNEL(clone, (int *, p))
{
    *p = cloned(p, 5) + cloned(p + 1, 5);
}

/* A jump table, and a cold part that jumps back, both refer to their own function. */
CALLED __attribute__((cold)) int seldom(int at)
{
    FRAME(5, at, 2);
}

GPUSHIM_KERNEL(branches, (volatile int *, p))
{
    /* clang-format off */
    switch (p[0]) {
    case 0: p[1] = 3; break;
    case 1: p[2] += 5; break;
    case 2: p[3] *= 7; break;
    case 3: p[4] ^= 9; break;
    case 4: p[5] -= p[1]; break;
    case 5: p[6] = seldom(p[1]); break;
    case 6: p[7] |= p[2]; break;
    default: break;
    }
    /* clang-format on */
    if (p[8])
        p[9] = seldom(p[8]);
    p[10] = two(p[11]);
}

/* ---- Without a bound ------------------------------------------------------------------------- */

CALLED int itself(int n)
{
    FRAME(1, n, n ? itself(n - 1) : 0);
}

GPUSHIM_KERNEL(recursive, (int *, p))
{
    *p = itself(*p);
}

CALLED int ping(int n);

CALLED int pong(int n)
{
    FRAME(1, n, ping(n - 1));
}

CALLED int ping(int n)
{
    FRAME(2, n, n ? pong(n) : 0);
}

GPUSHIM_KERNEL(mutual, (int *, p))
{
    *p = ping(*p);
}

GPUSHIM_KERNEL(dynamic, (int *, p))
{
    volatile unsigned char *bytes = __builtin_alloca((size_t)p[0]);
    bytes[p[1]] = 1;
    *p = bytes[p[2]];
}

/* The callee's frame is below apply's, although only the kernel names it. */
CALLED int apply(int (*function)(int), int at)
{
    FRAME(4, at, function(at));
}

GPUSHIM_KERNEL(pointer, (int *, p))
{
    static int (*const table[])(int) = {two, three, one_then_two};
    *p = apply(table[p[0]], p[1]);
}
