/* The tree of transfers, against a plain array. Random steps drive both. */
#include "unit.h"

#include "emu/check/transfer_tree.h"

#include <stdlib.h>

enum { STEPS = 4000, SPACE = 20000 };

/* By the serial of each transfer. An end of 0 is one that has been dropped. */
static struct {
    size_t from, to;
    bool was_met;
} model[STEPS];
static unsigned seed = 1;

static size_t below(size_t count)
{
    return (size_t)rand_r(&seed) % count;
}

static bool reaches_into(size_t index, const struct gpushim__transfer_search *search)
{
    return model[index].from < search->to && model[index].to > search->from;
}

static bool meet(struct gpushim__transfer_search *search, const struct gpushim__transfer *transfer)
{
    size_t index = transfer->ticket.serial;
    if (model[index].was_met || !reaches_into(index, search))
        ck_abort_msg("transfer %zu is met twice, or is out of range", index);
    model[index].was_met = true;
    if (model[index].to <= search->near && below(8) == 0)
        search->from = model[index].to;
    if (model[index].from > search->near && below(8) == 0)
        search->to = model[index].from;
    if (below(64) == 0)
        model[index].to = 0;
    return model[index].to > 0;
}

START_TEST(a_search_meets_all_that_is_in_its_final_range)
{
    struct gpushim__transfer_tree tree = {0};
    for (size_t step = 0; step < STEPS; step++) {
        struct gpushim__transfer added = {below(SPACE), 1 + below(step % 50 ? 20 : SPACE),
                                          .rows = 1, .ticket.serial = step};
        model[step].from = added.offset;
        model[step].to = gpushim__end_of(&added);
        gpushim__add_transfer(&tree, &added);

        size_t from = below(SPACE), bytes = 1 + below(500), kept = 0;
        struct gpushim__transfer_search search = {meet, from, from + bytes, from + below(bytes)};
        gpushim__search_transfers(&tree, &search);
        for (size_t i = 0; i <= step; i++) {
            if (!model[i].was_met && reaches_into(i, &search))
                ck_abort_msg("step %zu misses transfer %zu", step, i);
            model[i].was_met = false;
            kept += model[i].to > 0;
        }
        if (tree.count != kept)
            ck_abort_msg("step %zu leaves %zu transfers, not %zu", step, tree.count, kept);
    }
    ck_assert_uint_gt(tree.count, STEPS / 4);
    gpushim__clear_transfers(&tree);
}
END_TEST

int main(void)
{
    return run_tests("transfer tree",
                     (const TTest *[]){a_search_meets_all_that_is_in_its_final_range, NULL});
}
