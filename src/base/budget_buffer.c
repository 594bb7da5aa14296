#include "base/budget_buffer.h"

#include <sys/param.h>

#include "base/poison.h"

#define SCRATCH_COUNT 4
#define SCRATCH_SIZE ((size_t)33 << 10)

static _Alignas(64) char scratch[SCRATCH_COUNT][SCRATCH_SIZE];
static unsigned lent; /* a bit for each */

static bool is_scratch(const char *memory) {
    return (uintptr_t)memory - (uintptr_t)scratch < sizeof scratch;
}

static char *borrow(void) {
    int number = __builtin_ctz(~lent);
    if (number == SCRATCH_COUNT)
        return NULL;
    lent |= 1U << number;
    UNPOISON(scratch[number], SCRATCH_SIZE);
    return scratch[number];
}

static void release(const Buffer *buffer) {
    if (is_scratch(buffer->memory)) {
        lent &= ~(1U << (size_t)(buffer->memory - scratch[0]) / SCRATCH_SIZE);
        POISON(buffer->memory, SCRATCH_SIZE);
    } else {
        budget_free(buffer->owner, buffer->memory, buffer->capacity);
    }
}

static char *move_to_budget(const Buffer *buffer, size_t capacity) {
    /* Copying megabytes would hold everyone up. */
    if (MIN(capacity, buffer->capacity) > BUDGET_LARGEST_IN_SLAB)
        return budget_remap(buffer->owner, buffer->memory, buffer->capacity, capacity);
    char *memory = budget_alloc(buffer->owner, capacity);
    if (memory && buffer->memory) {
        memcpy(memory + buffer->start, buffer->memory + buffer->start, buffer_length(buffer));
        release(buffer);
    }
    return memory;
}

static char *reallocate(Buffer *buffer, size_t capacity) {
    if (capacity == 0) {
        release(buffer);
        return NULL;
    }
    char *area = buffer->memory;
    if (capacity > buffer->capacity && capacity <= SCRATCH_SIZE &&
        is_scratch(area ? area : (area = borrow())))
        return area;
    return move_to_budget(buffer, capacity);
}

Buffer budget_buffer(Budget *budget) {
    return (Buffer){.reallocate = reallocate, .owner = budget};
}

/* Without the memory, it keeps the area, and other buffers do without. */
void budget_buffer_put_aside(Buffer *buffer) {
    if (!buffer->memory)
        return;
    buffer_shrink(buffer);
    char *memory = is_scratch(buffer->memory) ? move_to_budget(buffer, buffer->capacity) : NULL;
    if (memory)
        buffer->memory = memory;
}
