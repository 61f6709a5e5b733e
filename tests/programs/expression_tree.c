/* A recursive evaluator that the host and a kernel share. The tree is linked by pointers in managed
 * memory, and each thread keeps its variables in its own slice of dynamic shared memory. */
#include <gpushim/kernel.h>
#include <math.h>

enum { X, Y, Z, VARIABLES };
enum kind { CONSTANT, VARIABLE, MINUS_VARIABLE, NEGATE, SINE, ADD, MULTIPLY, DIVIDE, IF_NEGATIVE };

struct node {
    enum kind kind;
    int variable;
    double constant;
    const struct node *a, *b, *c;
};

GPUSHIM_FN double evaluate(const struct node *n, const double *vars)
{
    switch (n->kind) {
    case CONSTANT:
        return n->constant;
    case VARIABLE:
        return vars[n->variable];
    case MINUS_VARIABLE:
        return -vars[n->variable];
    case NEGATE:
        return -evaluate(n->a, vars);
    case SINE:
        return sin(evaluate(n->a, vars));
    case ADD:
        return evaluate(n->a, vars) + evaluate(n->b, vars);
    case MULTIPLY:
        return evaluate(n->a, vars) * evaluate(n->b, vars);
    case DIVIDE:
        return evaluate(n->a, vars) / evaluate(n->b, vars);
    case IF_NEGATIVE:
        return evaluate(evaluate(n->a, vars) < 0 ? n->b : n->c, vars);
    }
    return NAN;
}

GPUSHIM_KERNEL(evaluate_all, (const struct node *, root), (const double *, points), (double *, out),
               (size_t, n))
{
    unsigned width = gpushim_block_dim().x, height = gpushim_block_dim().y;
    unsigned t = gpushim_thread_idx().y * width + gpushim_thread_idx().x;
    size_t i = (size_t)gpushim_block_idx().x * width * height + t;
    double *vars = (double *)gpushim_dynamic_shared() + t * VARIABLES;
    if (i >= n)
        return;

    for (int v = 0; v < VARIABLES; v++)
        vars[v] = points[i * VARIABLES + v];
    out[i] = evaluate(root, vars);
}

#if GPUSHIM_HOST
#include "harness.h"

enum { N = 2000, WIDTH = 16, HEIGHT = 6, BLOCK = WIDTH * HEIGHT, MAX_NODES = 32 };
static struct node *pool;

static const struct node *make(struct node node)
{
    static size_t used;
    EXPECT(used < MAX_NODES, "too many nodes");
    pool[used] = node;
    return &pool[used++];
}

#define NODE(...) make((struct node){.kind = __VA_ARGS__})

static double formula(double x, double y, double z)
{
    return (x < 0 ? sin(x * -z) : -(y + 0.5)) + -y / (2 + z * z);
}

static const struct node *formula_tree(void)
{
    const struct node *x = NODE(VARIABLE, .variable = X), *y = NODE(VARIABLE, .variable = Y);
    const struct node *z = NODE(VARIABLE, .variable = Z);
    const struct node *minus_y = NODE(MINUS_VARIABLE, .variable = Y);
    const struct node *minus_z = NODE(MINUS_VARIABLE, .variable = Z);
    const struct node *half = NODE(CONSTANT, .constant = 0.5), *two = NODE(CONSTANT, .constant = 2);
    const struct node *wave = NODE(SINE, .a = NODE(MULTIPLY, .a = x, .b = minus_z));
    const struct node *ramp = NODE(NEGATE, .a = NODE(ADD, .a = y, .b = half));
    const struct node *divisor = NODE(ADD, .a = two, .b = NODE(MULTIPLY, .a = z, .b = z));
    const struct node *choice = NODE(IF_NEGATIVE, .a = x, .b = wave, .c = ramp);
    return NODE(ADD, .a = choice, .b = NODE(DIVIDE, .a = minus_y, .b = divisor));
}

int main(void)
{
    start();
    pool = keep(gpushim_alloc_managed(device, MAX_NODES * sizeof *pool));
    double *points = keep(gpushim_alloc_managed(device, N * VARIABLES * sizeof *points));
    double *got = keep(gpushim_alloc_managed(device, N * sizeof *got));
    const struct node *root = formula_tree();
    for (int i = 0; i < N * VARIABLES; i++)
        points[i] = 3 * random_signed();

    gpushim_config config = {.grid = {(N + BLOCK - 1) / BLOCK, 1, 1},
                             .block = {WIDTH, HEIGHT, 1},
                             .shared_bytes = BLOCK * VARIABLES * sizeof(double)};
    TRY(gpushim_launch(evaluate_all, stream, &config, root, points, got, N));
    TRY(gpushim_sync(stream));

    for (int i = 0; i < N; i++) {
        const double *p = &points[i * VARIABLES];
        double want = formula(p[X], p[Y], p[Z]), on_host = evaluate(root, p);
        EXPECT(fabs(got[i] - want) < 1e-12 && fabs(on_host - want) < 1e-12,
               "point %d: kernel %.17g, host %.17g, formula %.17g", i, got[i], on_host, want);
    }
    return finish();
}
#endif
