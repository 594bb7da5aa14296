#include "base/buffer.h"

#include <stdint.h>
#include <stdlib.h>

#define SMALLEST 256

static void move_to_front(Buffer *buffer) {
    if (buffer->start == 0)
        return;
    memmove(buffer->memory, buffer->memory + buffer->start, buffer_length(buffer));
    buffer->end -= buffer->start;
    buffer->start = 0;
}

static bool resize(Buffer *buffer, size_t capacity) {
    char *memory = buffer->reallocate ? buffer->reallocate(buffer, capacity)
                                      : realloc(buffer->memory, capacity);
    if (!memory)
        return false;
    buffer->memory = memory;
    buffer->capacity = capacity;
    return true;
}

bool buffer_grow(Buffer *buffer, size_t room) {
    /* Moving only after a good part was consumed keeps the cost per byte constant. */
    if (buffer->start >= buffer_length(buffer) / 4)
        move_to_front(buffer);
    if (buffer->capacity - buffer->end > room)
        return true;
    if (room > SIZE_MAX / 4 || buffer->end > SIZE_MAX / 4)
        return false;
    return resize(buffer, buffer->end + buffer->end / 2 + room + SMALLEST);
}

void buffer_shrink(Buffer *buffer) {
    if (buffer_length(buffer) == 0) {
        buffer_free(buffer);
    } else if (buffer_length(buffer) + SMALLEST < buffer->capacity / 4) {
        move_to_front(buffer);
        resize(buffer, buffer->end + SMALLEST);
    }
}

void buffer_free(Buffer *buffer) {
    if (!buffer->reallocate)
        free(buffer->memory);
    else if (buffer->memory)
        buffer->reallocate(buffer, 0);
    *buffer = (Buffer){.reallocate = buffer->reallocate, .owner = buffer->owner};
}
