/* SVG charts, written into docs/charts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* throughput.svg: a bar for each series of those sections' rates. The list ends with NULL. */
void chart_throughput(const char *const *sections);

typedef struct Curve {
    const char *name;
    bool is_loaded; /* with many timers pending; drawn dashed */
    const double *sorted;
    size_t count;
} Curve;

/* lateness.svg: for each curve, the share of expiries that had arrived by a given lateness. */
void chart_lateness(const Curve *curves, size_t count);
