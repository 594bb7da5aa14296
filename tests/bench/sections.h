/* Each function does one run of a section. main.c lists them; docs/benchmarks.md explains them. */
#pragma once

/* rates.c */
void measure_throughput(void);
void measure_batches(void);
void measure_small_batches(void);
void measure_single(void);
void measure_durable(void);
void measure_durable_single(void);
void measure_scale(void);

/* footprint.c */
void measure_memory(void);
void measure_idle(void);

/* lateness.c */
void measure_lateness(void);

/* delivery.c */
void measure_mass_expiry(void);
void measure_cycle(void);

/* restart.c */
void measure_restart(void);
void measure_handover(void);

/* fairness.c */
void measure_fairness(void);
void measure_calendar_burst(void);

/* in_process.c */
void measure_timer_queue(void);
void measure_cron(void);

/* library.c */
void measure_libtq(void);

/* tool.c */
void measure_tqctl(void);

/* matrix.c */
void measure_matrix(void);
