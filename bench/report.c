#include "report.h"

#include "util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum { NAME_WIDTH = 14, ENGINE_WIDTH = 6, NUMBER_WIDTH = 6 };

/* After a row's name and engine come cells, each with a column's time or its ratio. */
struct layout {
    struct cell {
        const char *title;
        size_t column;
        bool is_ratio;
    } cells[2 * MOST_PEERS];
    size_t count;
};

/* A peer that lacks the group has no cells, and several OpenCL peers share one ratio. */
static struct layout lay_out(const struct table *table, enum group group)
{
    struct layout layout = {0};
    bool has_ratios = has_group(&table->peers.at[0], group), has_best = false;
    for (size_t i = 0; i < table->peers.count; i++) {
        const struct peer *peer = &table->peers.at[i];
        if (!has_group(peer, group))
            continue;
        layout.cells[layout.count++] = (struct cell){peer->label, i, false};
        if (i == 0 || !has_ratios)
            continue;
        if (is_named(peer, "cl") && count_opencl(table) > 1)
            has_best = true;
        else
            layout.cells[layout.count++] = (struct cell){"ratio", i, true};
    }
    if (has_best)
        layout.cells[layout.count++] = (struct cell){"best cl", BEST_CL, true};
    return layout;
}

static int width_of(const struct cell *cell)
{
    int length = (int)strlen(cell->title);
    return length > NUMBER_WIDTH ? length : NUMBER_WIDTH;
}

const char *outcome_text(enum outcome outcome)
{
    static const char *const texts[OUTCOMES] = {
        [WRONG] = "WRONG", [FAILED] = "FAILED", [OVERDUE] = "over the time limit"};
    return texts[outcome] ? texts[outcome] : "-";
}

void print_setting(const struct peers *shown, const struct method *method)
{
    struct utsname system;
    char model[256];
    uname(&system);
    bool known = read_field("/proc/cpuinfo", "model name", model, sizeof model);
    printf("- Machine: %s; CPUs allowed: %d; %s %s\n", known ? model : system.machine, count_cpus(),
           system.sysname, system.release);

    for (const struct peer *peer = shown->at; peer < shown->at + shown->count; peer++)
        printf("- `%s`%s: %s\n", peer->label, peer->missing ? " is left out" : "",
               peer->description);

    printf("- Rounds: %d; launches in each: %d", method->rounds, method->repeats);
    if (method->shrink > 0)
        printf("; sizes shrunk by --shrink=%d", method->shrink);
    printf("\n");
}

static void print_rule(int width, bool to_the_right)
{
    for (int i = 0; i <= width; i++)
        putchar('-');
    printf("%c|", to_the_right ? ':' : '-');
}

void print_head(const struct table *table, enum group group)
{
    const char *first = table->peers.at[0].label;
    if (table->row_count == 0 && table->peers.count > 1)
        printf("\nA ratio is that peer's time over `%s`'s: above 1, `%s` is the faster.%s\n", first,
               first,
               count_opencl(table) > 1
                   ? "\n`best cl` is the ratio for each row's fastest OpenCL peer."
                   : "");

    struct layout layout = lay_out(table, group);
    char title[32];
    snprintf(title, sizeof title, "%s (%s)", groups[group].name, group == LATENCY ? "us" : "ms");
    printf("\n| %-*s | %-*s |", NAME_WIDTH, title, ENGINE_WIDTH, "engine");
    for (size_t i = 0; i < layout.count; i++)
        printf(" %*s |", width_of(&layout.cells[i]), layout.cells[i].title);

    printf("\n|");
    print_rule(NAME_WIDTH, false);
    print_rule(ENGINE_WIDTH, false);
    for (size_t i = 0; i < layout.count; i++)
        print_rule(width_of(&layout.cells[i]), true);
    printf("\n");
}

static void print_cell(const struct cell *cell, const struct row *row)
{
    const struct result *result = &row->results[cell->column];
    double time = result->ms * (row->group == LATENCY ? 1e3 : 1);
    double value = cell->is_ratio ? ratio_in(row, cell->column) : time;
    if (result->outcome == RIGHT && !isnan(value))
        printf(" %*.*f |", width_of(cell), decimals(value), value);
    else
        printf(" %*s |", width_of(cell), cell->is_ratio ? "-" : outcome_text(result->outcome));
}

void print_row(const struct table *table, const struct row *row)
{
    const char *engine = "";
    for (size_t i = 0; i < table->peers.count && !*engine; i++)
        engine = row->results[i].engine;
    printf("| %-*s | %-*s |", NAME_WIDTH, row->name, ENGINE_WIDTH, engine);

    struct layout layout = lay_out(table, row->group);
    for (size_t i = 0; i < layout.count; i++)
        print_cell(&layout.cells[i], row);
    printf("\n");
}

void print_summary(const struct table *table, enum group group)
{
    struct row mean;
    if (group_mean(table, group, &mean) < 2 || group == LATENCY)
        return;
    print_row(table, &mean);
    struct layout layout = lay_out(table, group);
    if (!layout.cells[layout.count - 1].is_ratio)
        return;

    printf("| %-*s | %*s |", NAME_WIDTH, "lowest", ENGINE_WIDTH, "");
    for (const struct cell *cell = layout.cells; cell < layout.cells + layout.count; cell++) {
        if (cell->is_ratio)
            print_cell(cell, lowest_row(table, group, cell->column));
        else
            printf(" %*s |", width_of(cell), "");
    }
    printf("\n");
}

void print_foot(const struct table *table)
{
    double *spreads = must_alloc(table->row_count * table->peers.count * sizeof *spreads);
    size_t count = 0;
    const char *gap = "\n";
    for (size_t column = 0; column < table->peers.count; column++) {
        const struct peer *peer = &table->peers.at[column];
        for (size_t i = 0; i < table->row_count; i++) {
            const struct result *result = &table->rows[i].results[column];
            if (result->outcome == RIGHT)
                spreads[count++] = result->spread;
            /* A lone thread runs on the thread engine as a matter of course. */
            if (result->note[0] && !peer->settings.engine && table->rows[i].group != LATENCY) {
                printf("%s- `%s`: %s\n", gap, peer->label, result->note);
                gap = "";
            }
        }
    }
    if (count > 0 && table->method.rounds > 1)
        printf("\nNoise: in the median cell, the slowest round took %.2f times the fastest.\n",
               median(spreads, count));
    free(spreads);
}
