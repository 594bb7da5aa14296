#include "chart.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench.h"
#include "results.h"

#define WIDTH 820
#define TOP 78
#define GREY "#57606a"

/* One colour for each server on both charts. They differ also for the colour-blind. */
static const struct {
    const char *name;
    const char *colour;
} palette[] = {
    {"tqd", "#0072b2"},          {"Redis key expiry", "#e69f00"},
    {"bare epoll server", GREY}, {"Redis sorted set", "#d55e00"},
    {"beanstalkd", "#009e73"},
};

#define WITH_BARS 3 /* the first so many of them */

static const char *colour_of(const char *name) {
    for (size_t i = 0; i < COUNT_OF(palette); i++)
        if (strncmp(name, palette[i].name, strlen(palette[i].name)) == 0)
            return palette[i].colour;
    return GREY;
}

static void draw_text(FILE *svg, double x, double y, const char *anchor, const char *text) {
    fprintf(svg, "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>\n", x, y, anchor, text);
}

static void draw_box(FILE *svg, double x, double y, double width, double height,
                     const char *colour) {
    fprintf(svg, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'/>\n", x, y, width,
            height, colour);
}

static FILE *svg_open(const char *file, int height, const char *title, const char *subtitle) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, SOURCE_DIR "/docs/charts/%s", file);
    FILE *svg = fopen(path, "we");
    if (!svg)
        fail("cannot write %s: %s", path, strerror(errno));
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='12' fill='#1f2328'>\n<title>%s</title>\n",
            WIDTH, height, WIDTH, height, title);
    draw_box(svg, 0, 0, WIDTH, height, "#fff");
    fprintf(svg, "<text x='20' y='28' font-size='16' font-weight='bold'>%s</text>\n", title);
    fprintf(svg, "<text x='20' y='47' fill='" GREY "'>%s</text>\n", subtitle);
    return svg;
}

static void svg_close(FILE *svg) {
    fputs("</svg>\n", svg);
    must(fclose(svg), "write a chart");
}

#define BAR_LEFT 300
#define BAR_PITCH 15
#define GROUP_GAP 12

static bool is_charted(const Row *row, const char *const *sections) {
    while (*sections && strcmp(*sections, row->section) != 0)
        sections++;
    return *sections && row->unit == PER_SECOND;
}

/* Bars go in the palette's order, whichever server ran first. */
static double draw_group(FILE *svg, const Row *row, double y, double scale) {
    draw_text(svg, BAR_LEFT - 10, y + 11, "end", row->label);
    for (size_t i = 0; i < WITH_BARS; i++) {
        for (const Series *series = row->series; series < row->series + row->count; series++) {
            if (strcmp(series->name, palette[i].name) != 0)
                continue;
            double rate = series_median(series);
            draw_box(svg, BAR_LEFT, y, rate * scale, BAR_PITCH - 2, palette[i].colour);
            draw_text(svg, BAR_LEFT + rate * scale + 5, y + 11, "start",
                      value_text(PER_SECOND, rate));
            y += BAR_PITCH;
        }
    }
    return y + GROUP_GAP;
}

void chart_throughput(const char *const *sections) {
    const Row *end = results->rows + results->count;
    double fastest = 0;
    int height = TOP + 20;
    for (const Row *row = results->rows; row < end; row++) {
        if (!is_charted(row, sections))
            continue;
        height += row->count * BAR_PITCH + GROUP_GAP;
        for (size_t i = 0; i < row->count; i++)
            fastest = fmax(fastest, series_median(&row->series[i]));
    }
    if (!fastest)
        return;

    FILE *svg = svg_open("throughput.svg", height, "Timers set a second",
                         "Each client has one request in flight, with a 200-byte payload unless it "
                         "says otherwise. Longer is better.");
    for (size_t i = 0; i < WITH_BARS; i++) {
        draw_box(svg, BAR_LEFT + 145 * i, TOP - 16, 12, 12, palette[i].colour);
        draw_text(svg, BAR_LEFT + 145 * i + 17, TOP - 6, "start", palette[i].name);
    }
    double y = TOP + 12;
    for (const Row *row = results->rows; row < end; row++)
        if (is_charted(row, sections))
            y = draw_group(svg, row, y, (WIDTH - BAR_LEFT - 80) / fastest);
    svg_close(svg);
}

#define PLOT_LEFT 64
#define PLOT_WIDTH (WIDTH - PLOT_LEFT - 36)
#define PLOT_HEIGHT 300
#define PLOT_BOTTOM (TOP + PLOT_HEIGHT)
#define LEAST_LATENESS 1e-5
#define DECADES 3
#define CURVE_POINTS 500

static double lateness_x(double seconds) {
    double decades = log10(fmax(seconds, LEAST_LATENESS) / LEAST_LATENESS);
    return PLOT_LEFT + PLOT_WIDTH * fmin(decades / DECADES, 1);
}

static void draw_axes(FILE *svg) {
    static const int marks_us[] = {10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000};
    for (size_t i = 0; i < COUNT_OF(marks_us); i++) {
        double seconds = marks_us[i] / 1e6;
        char text[16];
        snprintf(text, sizeof text, marks_us[i] < 1000 ? "%d µs" : "%d ms",
                 marks_us[i] < 1000 ? marks_us[i] : marks_us[i] / 1000);
        draw_box(svg, lateness_x(seconds), TOP, 1, PLOT_HEIGHT, "#e4e7eb");
        draw_text(svg, lateness_x(seconds), PLOT_BOTTOM + 18, "middle", text);
    }
    for (int percent = 0; percent <= 100; percent += 25) {
        double y = PLOT_BOTTOM - PLOT_HEIGHT * percent / 100.0;
        char text[16];
        snprintf(text, sizeof text, "%d%%", percent);
        draw_box(svg, PLOT_LEFT, y, PLOT_WIDTH, 1, "#e4e7eb");
        draw_text(svg, PLOT_LEFT - 8, y + 4, "end", text);
    }
}

static void begin_line(FILE *svg, const Curve *curve) {
    fprintf(svg, "<polyline fill='none' stroke='%s' stroke-width='2'%s points='",
            colour_of(curve->name), curve->is_loaded ? " stroke-dasharray='6 4'" : "");
}

static void draw_curve(FILE *svg, const Curve *curve, int legend_y) {
    begin_line(svg, curve);
    for (int i = 0; i <= CURVE_POINTS; i++) {
        double share = (double)i / CURVE_POINTS;
        fprintf(svg, "%.1f,%.1f ", lateness_x(quantile(curve->sorted, curve->count, share)),
                PLOT_BOTTOM - PLOT_HEIGHT * share);
    }
    fputs("'/>\n", svg);

    begin_line(svg, curve);
    fprintf(svg, "%d,%d %d,%d'/>\n", PLOT_LEFT, legend_y - 4, PLOT_LEFT + 26, legend_y - 4);
    char text[160];
    snprintf(text, sizeof text, "%s, %s%s: p50 %s, p99 %s", curve->name,
             curve->is_loaded ? spoken(settings.timers) : "idle",
             curve->is_loaded ? " pending" : "",
             value_text(SECONDS, quantile(curve->sorted, curve->count, 0.5)),
             value_text(SECONDS, quantile(curve->sorted, curve->count, 0.99)));
    draw_text(svg, PLOT_LEFT + 34, legend_y, "start", text);
}

void chart_lateness(const Curve *curves, size_t count) {
    FILE *svg = svg_open("lateness.svg", PLOT_BOTTOM + 48 + 18 * count, "Lateness at the client",
                         "Share of the expiries of all runs that were no later than this, at 333 a "
                         "second. Further left is better.");
    draw_axes(svg);
    for (size_t i = 0; i < count; i++)
        draw_curve(svg, &curves[i], PLOT_BOTTOM + 48 + 18 * i);
    svg_close(svg);
}
