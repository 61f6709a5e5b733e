/* A formula as a tree of pointers, and the evaluator that the host and the kernel share. */
#ifndef TREE_H
#define TREE_H

#include <gpushim/kernel.h>

enum { AXES = 3 };

/* clang-format off */
enum op {
    LEAF, NEGATE, ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER,
    LESS, AT_MOST, GREATER, AT_LEAST, EQUAL, UNEQUAL, AND, OR,
    MIN, MAX, HEAVISIDE, ATAN2, FMOD, ABS, FLOOR, CEIL, SQRT, EXP, LOG, LOG10, ERF,
    SIN, COS, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH
};
/* clang-format on */

enum kind { NUMBER, VARIABLE, SUBTREE };

struct operand {
    enum kind kind;
    union {
        double number;
        int axis;
        const struct node *subtree;
    };
};

struct node {
    enum op op;
    int depth;           /* the most nodes on a way down from here, this one included */
    struct operand a, b; /* one that `op` does not take is the number 0 */
};

GPUSHIM_FN double apply(enum op op, double a, double b)
{
    /* clang-format off */
    switch (op) {
    case LEAF:      return a;
    case NEGATE:    return -a;
    case ADD:       return a + b;
    case SUBTRACT:  return a - b;
    case MULTIPLY:  return a * b;
    case DIVIDE:    return a / b;
    case POWER:     return pow(a, b);
    case LESS:      return a < b;
    case AT_MOST:   return a <= b;
    case GREATER:   return a > b;
    case AT_LEAST:  return a >= b;
    case EQUAL:     return a == b;
    case UNEQUAL:   return a != b;
    case AND:       return a != 0 && b != 0;
    case OR:        return a != 0 || b != 0;
    case MIN:       return fmin(a, b);
    case MAX:       return fmax(a, b);
    case HEAVISIDE: return a < 0 ? 0 : a > 0 ? 1 : a == 0 ? b : a;
    case ATAN2:     return atan2(a, b);
    case FMOD:      return fmod(a, b);
    case ABS:       return fabs(a);
    case FLOOR:     return floor(a);
    case CEIL:      return ceil(a);
    case SQRT:      return sqrt(a);
    case EXP:       return exp(a);
    case LOG:       return log(a);
    case LOG10:     return log10(a);
    case ERF:       return erf(a);
    case SIN:       return sin(a);
    case COS:       return cos(a);
    case TAN:       return tan(a);
    case ASIN:      return asin(a);
    case ACOS:      return acos(a);
    case ATAN:      return atan(a);
    case SINH:      return sinh(a);
    case COSH:      return cosh(a);
    case TANH:      return tanh(a);
    }
    /* clang-format on */
    return NAN;
}

GPUSHIM_FN double leaf_value(const struct operand *leaf, const double *variables)
{
    return leaf->kind == VARIABLE ? variables[leaf->axis] : leaf->number;
}

/* Recurses node->depth calls deep. */
GPUSHIM_FN double evaluate(const struct node *node, const double *variables)
{
    const struct operand *a = &node->a, *b = &node->b;
    return apply(node->op,
                 a->kind == SUBTREE ? evaluate(a->subtree, variables) : leaf_value(a, variables),
                 b->kind == SUBTREE ? evaluate(b->subtree, variables) : leaf_value(b, variables));
}

#endif
