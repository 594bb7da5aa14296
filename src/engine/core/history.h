/*
 * The runs that a queue remembers.
 *
 * A run stays while it is among the queue's latest, or while a repeating timer pins it as its
 * latest run or failure. Nothing here fails or waits: without memory or quota, older runs go, then
 * the result, and then the run itself. Records are written only when a batch is sealed, so a run
 * that comes and goes within one batch costs the disk nothing.
 */
#pragma once

#include "engine/core/queue.h"

#define LONGEST_MEMORY (30 * DAY)

typedef struct Run {
    TreapNode by_id; /* in its queue's `runs` while `is_recent` */
    List in_account; /* likewise */
    List unwritten;  /* in one of the engine's lists while its record is out of date */
    Queue *queue;
    Account *payer;
    RunFacts facts;
    uint16_t result_length;
    uint8_t name_length;
    uint8_t reason_length;
    uint8_t pins;
    bool is_recent;
    bool is_stored;
    char text[];
} Run;

static inline Run *run_at(TreapNode *by_id) {
    return by_id ? CONTAINER_OF(by_id, Run, by_id) : NULL;
}

RunImage run_image(const Run *run);

/* Remembers a run of this timer. Of the image, it needs the facts, the reason and the result. */
void history_add(Queue *queue, Timer *timer, RunImage *image);

/* Takes in a run from the store or a snapshot. False when out of memory. */
bool history_load(Queue *queue, const RunImage *image);

/* After the load: lets repeating timers pin their runs again. */
void history_pin_loaded(Queue *queue);

/* If the timer's latest run was a failed attempt at this expiry, makes it a failure for good. */
bool history_give_up(Timer *timer, Micros due);

/* Gives a restored timer what is known of its latest run and failure. */
void history_restore(Queue *queue, Timer *timer, const RunSummary *summary);
RunSummary history_summary(const Timer *timer);

void history_move_pins(Timer *from, Timer *to);
void history_unpin(Timer *timer);

/* Forgets some of the runs beyond the newest `most`. True if there are more to forget. */
bool history_trim(Queue *queue, size_t most);

/* Forgets some runs that are too old, and sets the engine's `history_due`. */
void history_age(Engine *engine);

/* Brings the open batch up to date, as far as memory and the store's room allow. */
void history_write(Engine *engine);

/* For an engine that is being freed. */
void history_discard_unwritten(Engine *engine);
