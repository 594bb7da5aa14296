/*
 * A real store beside a plain array that says what it should hold. Each change goes into both, and
 * each opening compares all that is loaded with the array.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "store/store.h"
#include "support/support.h"

/* The bytes of a part follow from its seed and length. */
typedef struct Part {
    uint32_t seed;
    uint32_t length;
} Part;

typedef struct Modelled {
    uint64_t id;
    bool live;
    Part progress;
    Part definition;
} Modelled;

typedef struct Model {
    const char *folder;
    Store *store;
    Buffer batch;
    uint64_t random;
    Modelled *timers; /* by id; the first stands for the CHANGE_META */
    size_t count;
    size_t live;
    size_t compared;
    size_t differences;
} Model;

Span bytes_of(Part part);

/* Opens a store in the folder, or in a new one if that is NULL. It is closed when the test ends. */
Model *model_new(const char *folder, uint64_t seed);
uint32_t model_random(Model *model, uint32_t below);

/* These add a record to the batch. */
void model_put(Model *model, uint32_t definition_length);
void model_put_again(Model *model, size_t index, uint32_t definition_length);
void model_progress(Model *model, size_t index, uint32_t length);
void model_delete(Model *model, size_t index);
void model_meta(Model *model);
void model_random_changes(Model *model, int count);

size_t model_any_live(Model *model);

/* Commits this many timers. */
void model_fill(Model *model, int count, uint32_t definition_length);
/* Commits the deletion of timers, at random, until this many are left. */
void model_thin_out(Model *model, size_t left);

void model_submit(Model *model);
/* Polls the store for up to that long. True if the batch was confirmed. */
bool model_poll(Model *model, int timeout_ms);
void model_await_commit(Model *model);
void model_commit(Model *model);
void model_await_health(Model *model, StoreHealth health);

void model_close(Model *model);
void model_crash(Model *model);
/* Opens and compares. If it is refused, returns why, else NULL. */
const char *model_try_open(Model *model);
void model_open(Model *model);
void model_reopen(Model *model);

/* The store's child, or 0 while there is none. */
pid_t model_child(void);
