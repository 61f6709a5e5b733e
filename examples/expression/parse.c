/* A parser by precedence climbing. From loosest to tightest:
 *
 *     or    and    < <= > >= == !=    + -    * /    a sign    ^
 *
 * So -x^2 is -(x^2). Powers group from the right, comparisons not at all, and the rest from the
 * left. Letter case does not matter. */
#include "parse.h"

#include <ctype.h>
#include <err.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum level { EITHER, BOTH, COMPARISON, SUM, PRODUCT, SIGN, EXPONENT };

/* clang-format off */
/* A spelling comes before any shorter one that it starts with. */
static const struct infix {
    const char *text;
    enum op op;
    enum level level;
} infixes[] = {
    {"or", OR, EITHER}, {"||", OR, EITHER},
    {"and", AND, BOTH}, {"&&", AND, BOTH},
    {"<=", AT_MOST, COMPARISON}, {"<", LESS, COMPARISON},
    {">=", AT_LEAST, COMPARISON}, {">", GREATER, COMPARISON},
    {"==", EQUAL, COMPARISON}, {"!=", UNEQUAL, COMPARISON},
    {"^", POWER, EXPONENT}, {"**", POWER, EXPONENT},
    {"*", MULTIPLY, PRODUCT}, {"/", DIVIDE, PRODUCT},
    {"+", ADD, SUM}, {"-", SUBTRACT, SUM},
};

static const struct function {
    const char *name;
    enum op op;
    int arguments;
} functions[] = {
    {"min", MIN, 2}, {"max", MAX, 2}, {"heaviside", HEAVISIDE, 2},
    {"abs", ABS, 1}, {"floor", FLOOR, 1}, {"ceil", CEIL, 1}, {"fmod", FMOD, 2},
    {"pow", POWER, 2}, {"sqrt", SQRT, 1}, {"exp", EXP, 1}, {"erf", ERF, 1},
    {"log", LOG, 1}, {"ln", LOG, 1}, {"log10", LOG10, 1},
    {"sin", SIN, 1}, {"cos", COS, 1}, {"tan", TAN, 1},
    {"asin", ASIN, 1}, {"acos", ACOS, 1}, {"atan", ATAN, 1}, {"atan2", ATAN2, 2},
    {"sinh", SINH, 1}, {"cosh", COSH, 1}, {"tanh", TANH, 1},
};
/* clang-format on */

/* ---- Nodes ----------------------------------------------------------------------------------- */

static struct operand number(double value)
{
    return (struct operand){.kind = NUMBER, .number = value};
}

static int depth_of(struct operand operand)
{
    return operand.kind == SUBTREE ? operand.subtree->depth : 0;
}

static struct operand add_node(struct tree *tree, enum op op, struct operand a, struct operand b)
{
    struct node *node = &tree->nodes[tree->count++];
    *node = (struct node){op, 1 + depth_of(depth_of(a) > depth_of(b) ? a : b), a, b};
    return (struct operand){.kind = SUBTREE, .subtree = node};
}

/* ---- Parsing --------------------------------------------------------------------------------- */

struct parser {
    const char *formula, *next; /* `next` is never at a space */
    struct tree *tree;
    int nesting; /* calls of parse_from() that have not returned */
};

/* Says what is wrong, and points to the place in the text around it. */
__attribute__((format(printf, 3, 4))) static _Noreturn void
refuse(const struct parser *parser, const char *place, const char *format, ...)
{
    enum { CONTEXT = 36 };
    char problem[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    warnx("position %td: %s", place - parser->formula + 1, problem);

    const char *first = place - parser->formula > CONTEXT ? place - CONTEXT : parser->formula;
    for (const char *c = first; *c && c - place < CONTEXT; c++)
        fputc(isspace((unsigned char)*c) ? ' ' : *c, stderr);
    fprintf(stderr, "\n%*s^\n", (int)(place - first), "");
    exit(2);
}

static void advance(struct parser *parser, size_t characters)
{
    parser->next += characters;
    while (isspace((unsigned char)*parser->next))
        parser->next++;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* Whether this symbol, or this whole word, comes next. */
static bool sees(const struct parser *parser, const char *token)
{
    return strncasecmp(parser->next, token, strlen(token)) == 0 &&
           (word_length(token) == 0 || word_length(parser->next) == strlen(token));
}

static bool take(struct parser *parser, const char *token)
{
    if (!sees(parser, token))
        return false;
    advance(parser, strlen(token));
    return true;
}

static struct operand leaf(struct parser *parser, struct operand value)
{
    return add_node(parser->tree, LEAF, value, number(0));
}

static struct operand operation(struct parser *parser, const char *place, enum op op,
                                struct operand a, struct operand b)
{
    struct operand result = add_node(parser->tree, op, a, b);
    if (depth_of(result) > MOST_DEPTH)
        refuse(parser, place, "too deep: the most is %d levels, and each term of a sum adds one",
               MOST_DEPTH);
    return result;
}

static struct operand parse_from(struct parser *parser, enum level loosest);

static struct operand parse_number(struct parser *parser)
{
    char *end;
    double value = strtod(parser->next, &end);
    if (end == parser->next || *end == '.')
        refuse(parser, parser->next, "malformed number");
    if (isinf(value))
        refuse(parser, parser->next, "this number is too large for a double");
    advance(parser, (size_t)(end - parser->next));
    return leaf(parser, number(value));
}

static struct operand parse_call(struct parser *parser, const char *place, struct function f)
{
    if (!take(parser, "("))
        refuse(parser, parser->next, "expected '(' after %s", f.name);
    struct operand a = parse_from(parser, EITHER), b = number(0);
    if (f.arguments == 2 && take(parser, ","))
        b = parse_from(parser, EITHER);
    else if (f.op == HEAVISIDE) /* the second argument is its value at 0 */
        b = number(0.5);
    else if (f.arguments == 2)
        refuse(parser, parser->next, "expected an operator or ',': %s takes 2 arguments", f.name);
    if (sees(parser, ","))
        refuse(parser, parser->next, "too many arguments: %s takes %d", f.name, f.arguments);
    if (!take(parser, ")"))
        refuse(parser, parser->next, "expected an operator or ')'");
    return operation(parser, place, f.op, a, b);
}

static struct operand parse_operand(struct parser *parser)
{
    static const char *const variables[AXES] = {"x", "y", "z"};
    const char *place = parser->next;

    if (isdigit((unsigned char)*place) || *place == '.')
        return parse_number(parser);
    if (take(parser, "-"))
        return operation(parser, place, NEGATE, parse_from(parser, SIGN), number(0));
    if (take(parser, "+"))
        return parse_from(parser, SIGN);
    if (take(parser, "(")) {
        struct operand inside = parse_from(parser, EITHER);
        if (!take(parser, ")"))
            refuse(parser, parser->next, "expected an operator or ')'");
        return inside;
    }
    if (take(parser, "pi"))
        return leaf(parser, number(acos(-1.0)));
    for (int axis = 0; axis < AXES; axis++)
        if (take(parser, variables[axis]))
            return leaf(parser, (struct operand){.kind = VARIABLE, .axis = axis});
    for (size_t i = 0; i < COUNT(functions); i++)
        if (take(parser, functions[i].name))
            return parse_call(parser, place, functions[i]);

    if (word_length(place) > 0)
        refuse(parser, place, "expected x, y, z, pi or a function, not '%.*s'",
               (int)word_length(place), place);
    refuse(parser, place, "expected a number, a name or '('");
}

static const struct infix *next_infix(const struct parser *parser)
{
    for (size_t i = 0; i < COUNT(infixes); i++)
        if (sees(parser, infixes[i].text))
            return &infixes[i];
    return NULL;
}

/* An operand, and all that follows it with operators of level `loosest` or tighter. */
static struct operand parse_from(struct parser *parser, enum level loosest)
{
    if (++parser->nesting > MOST_DEPTH)
        refuse(parser, parser->next, "too deeply nested: the most is %d levels", MOST_DEPTH);

    struct operand left = parse_operand(parser);
    bool compared = false;
    for (const struct infix *infix; (infix = next_infix(parser)) && infix->level >= loosest;) {
        const char *place = parser->next;
        if (infix->level == COMPARISON && compared)
            refuse(parser, place, "comparisons do not chain: join them with 'and'");
        compared = infix->level == COMPARISON;
        advance(parser, strlen(infix->text));
        struct operand right = parse_from(parser, infix->op == POWER ? EXPONENT : infix->level + 1);
        left = operation(parser, place, infix->op, left, right);
    }
    parser->nesting--;
    return left;
}

const struct node *parse(const char *formula, struct tree *tree)
{
    struct parser parser = {.formula = formula, .next = formula, .tree = tree};
    if (strlen(formula) > MOST_CHARACTERS)
        refuse(&parser, formula + MOST_CHARACTERS, "too long: %zu characters, and the most is %d",
               strlen(formula), MOST_CHARACTERS);

    tree->count = 0;
    advance(&parser, 0);
    struct operand root = parse_from(&parser, EITHER);
    if (*parser.next)
        refuse(&parser, parser.next, "%s",
               *parser.next == ')' ? "this ')' has no '('" : "expected an operator");
    return root.subtree;
}

/* ---- Simplifying ----------------------------------------------------------------------------- */

static struct operand simplified(struct operand operand, struct tree *copy)
{
    if (operand.kind != SUBTREE)
        return operand;
    const struct node *node = operand.subtree;
    if (node->op == LEAF)
        return node->a; /* fused: its parent reads it without a call */

    struct operand a = simplified(node->a, copy), b = simplified(node->b, copy);
    if (a.kind == NUMBER && b.kind == NUMBER)
        return number(apply(node->op, a.number, b.number)); /* folded */
    return add_node(copy, node->op, a, b);
}

const struct node *simplify(const struct node *root, struct tree *copy)
{
    copy->count = 0;
    struct operand top = simplified((struct operand){.kind = SUBTREE, .subtree = root}, copy);
    return top.kind == SUBTREE ? top.subtree : add_node(copy, LEAF, top, number(0)).subtree;
}
