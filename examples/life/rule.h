/* The rule of a Life-like automaton. */
#ifndef RULE_H
#define RULE_H

#include <stdbool.h>

enum { MOST_NEIGHBOURS = 8 };

/* Both are indexed by the number of a cell's live neighbours. */
struct rule {
    bool born[MOST_NEIGHBOURS + 1], survives[MOST_NEIGHBOURS + 1];
};

/* Reads B3/S23, B3S23 or S23/B3 in either case, or 23/3, which has survival first. For anything
 * else, this prints what is wrong and exits with 2. */
struct rule rule_parse(const char *text);

/* Prints it as B3/S23. */
void rule_print(const struct rule *rule);

#endif
