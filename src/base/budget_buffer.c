#include "base/budget_buffer.h"

#include <sys/param.h>

static char *moved(Buffer *buffer, size_t capacity) {
    /* Copying megabytes would hold everyone up. */
    if (MIN(capacity, buffer->capacity) > BUDGET_LARGEST_IN_SLAB)
        return budget_remap(buffer->owner, buffer->memory, buffer->capacity, capacity);
    char *memory = budget_alloc(buffer->owner, capacity);
    if (memory && buffer->memory) {
        memcpy(memory + buffer->start, buffer->memory + buffer->start, buffer_length(buffer));
        budget_free(buffer->owner, buffer->memory, buffer->capacity);
    }
    return memory;
}

static char *reallocate(Buffer *buffer, size_t capacity) {
    if (capacity)
        return moved(buffer, capacity);
    budget_free(buffer->owner, buffer->memory, buffer->capacity);
    return NULL;
}

Buffer budget_buffer(Budget *budget) {
    return (Buffer){.reallocate = reallocate, .owner = budget};
}
