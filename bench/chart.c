/* The chart has no background and only middle tones, so it reads on light and dark pages alike. */
#include "chart.h"

#include "util.h"

#include <math.h>

#define INK "#777d85"
#define FASTER "#2f81d8"
#define SLOWER "#d9552f"
#define LIMIT "#b58618"

enum { WIDTH = 760, LEFT = 130, RIGHT_EDGE = 670, TOP = 78, PITCH = 20, BAR = 12 };

struct chart {
    FILE *file;
    const struct table *table;
    size_t openmp;   /* its column, or 0 */
    int least, most; /* the ends of the axis, as powers of two */
    int y;           /* the middle of the next line */
};

/* A column's speed over the fastest OpenCL peer's, or NAN. */
static double speed_of(const struct row *row, size_t column)
{
    return ratio_in(row, BEST_CL) / ratio_in(row, column);
}

static double x_of(const struct chart *chart, double speed)
{
    double along = (log2(speed) - chart->least) / (chart->most - chart->least);
    return (double)LEFT + (double)(RIGHT_EDGE - LEFT) * along;
}

static void widen_axis(struct chart *chart, double speed)
{
    if (isfinite(speed) && speed > 0) {
        chart->least = (int)fmin(chart->least, floor(log2(speed)));
        chart->most = (int)fmax(chart->most, ceil(log2(speed)));
    }
}

static void draw_text(const struct chart *chart, double x, int y, const char *anchor, bool bold,
                      const char *text)
{
    fprintf(chart->file, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"%s\"%s>%s</text>\n", x, y + 4,
            anchor, bold ? " font-weight=\"bold\"" : "", text);
}

static void draw_bar(const struct chart *chart, double from, double to, int y)
{
    fprintf(chart->file, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n",
            fmin(from, to), y - BAR / 2, fabs(to - from), BAR, to < from ? SLOWER : FASTER);
}

static void draw_diamond(const struct chart *chart, double x, int y)
{
    fprintf(chart->file, "<path d=\"M%.1f %dl7 7l-7 7l-7 -7z\" fill=\"" LIMIT "\"/>\n", x, y - 7);
}

static void draw_legend(const struct chart *chart)
{
    draw_text(chart, LEFT, 14, "start", true,
              "Speed relative to the fastest OpenCL peer (log scale)");
    draw_bar(chart, LEFT, LEFT + 24, 38);
    draw_text(chart, LEFT + 32, 38, "start", false, chart->table->peers.at[0].label);
    if (chart->openmp) {
        draw_diamond(chart, LEFT + 150, 38);
        draw_text(chart, LEFT + 164, 38, "start", false, "OpenMP, rewritten for the CPU");
    }
}

static void draw_axis(const struct chart *chart, int bottom)
{
    for (int power = chart->least; power <= chart->most; power++) {
        double speed = ldexp(1, power), x = x_of(chart, speed);
        char label[32];
        snprintf(label, sizeof label, "%s%.0f&#215;", power < 0 ? "1/" : "",
                 fmax(speed, 1 / speed));
        draw_text(chart, x, TOP - 14, "middle", power == 0, label);
        fprintf(chart->file, "<path d=\"M%.1f %dV%d\" stroke=\"" INK "\" stroke-opacity=\"%s\"/>\n",
                x, TOP - 4, bottom, power == 0 ? "1" : "0.3");
    }
}

static void draw_row(struct chart *chart, const struct row *row, const char *name, bool bold)
{
    double ours = speed_of(row, 0), limit = speed_of(row, chart->openmp);
    char figure[32] = "no time";
    if (isfinite(ours)) {
        draw_bar(chart, x_of(chart, 1), x_of(chart, ours), chart->y);
        snprintf(figure, sizeof figure, "%.*f&#215;", decimals(ours), ours);
    }
    if (chart->openmp && isfinite(limit))
        draw_diamond(chart, x_of(chart, limit), chart->y);
    draw_text(chart, LEFT - 14, chart->y, "end", bold, name);
    draw_text(chart, WIDTH - 20, chart->y, "end", bold, figure);
    chart->y += PITCH;
}

/* OpenCL has no kernels on halves. */
static bool is_drawn(enum group group)
{
    return group != HALVES && group != LATENCY;
}

static void draw_group(struct chart *chart, enum group group)
{
    const struct table *table = chart->table;
    struct row mean;
    if (!is_drawn(group) || group_mean(table, group, &mean) == 0)
        return;
    for (size_t i = 0; i < table->row_count; i++)
        if (table->rows[i].group == group)
            draw_row(chart, &table->rows[i], table->rows[i].name, false);

    char name[32];
    snprintf(name, sizeof name, "%s mean", groups[group].name);
    draw_row(chart, &mean, name, true);
    chart->y += PITCH;
}

void draw_chart(const struct table *table, FILE *file)
{
    struct chart chart = {file, table, column_of(table, "openmp"), -1, 1, TOP + PITCH / 2};
    int lines = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows[i];
        if (!is_drawn(row->group))
            continue;
        lines += i > 0 && row[-1].group == row->group ? 1 : 3; /* with a mean and a gap */
        widen_axis(&chart, speed_of(row, 0));
        widen_axis(&chart, speed_of(row, chart.openmp));
    }

    int height = TOP + lines * PITCH;
    fprintf(
        file,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\""
        " font-family=\"sans-serif\" font-size=\"13\" fill=\"" INK "\">\n",
        WIDTH, height, WIDTH, height);
    draw_legend(&chart);
    draw_axis(&chart, height - PITCH);
    for (enum group group = CORE; group < GROUPS; group++)
        draw_group(&chart, group);
    fprintf(file, "</svg>\n");
}
