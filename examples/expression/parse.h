/* From a formula's text to its tree, on the host. */
#ifndef PARSE_H
#define PARSE_H

#include "tree.h"

enum { MOST_CHARACTERS = 2000, MOST_DEPTH = 100 };

/* Room for any formula, as each node takes a character or more. */
struct tree {
    int count;
    struct node nodes[MOST_CHARACTERS];
};

/* The formula just as it is written, with a LEAF node for each number and variable. If it is
 * malformed, too deep or too long, this prints where and exits with 2. */
const struct node *parse(const char *formula, struct tree *tree);

/* A copy of a parsed tree, with its constants folded and its leaves fused into their parents. */
const struct node *simplify(const struct node *root, struct tree *copy);

#endif
