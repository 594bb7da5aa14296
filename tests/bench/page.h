/* docs/benchmarks.md and its charts: for someone who is choosing a tool, so without our targets. */
#pragma once

/* Rewrites the marked part of the page, and the chart of rates, from all the results. */
void page_publish(void);
