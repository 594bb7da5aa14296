#include "libtq/slots.h"

#include <stdlib.h>

/* Ids stay below 2^63, and so are written and read as ordinary integers. */
#define LAST_GENERATION INT32_MAX

static bool add_free_slot(Slots *slots) {
    if (slots->used == slots->capacity) {
        size_t capacity = (size_t)slots->capacity * 2 + 16;
        Slot *grown =
            capacity < UINT32_MAX ? reallocarray(slots->slots, capacity, sizeof *grown) : NULL;
        if (!grown)
            return false;
        slots->slots = grown;
        slots->capacity = capacity;
    }
    slots->slots[slots->used++] = (Slot){0};
    slots->first_free = slots->used;
    return true;
}

TqTimerId tq_slots_add(Slots *slots, TqTimerCallback callback, void *userdata, bool repeats) {
    if (slots->first_free == 0 && !add_free_slot(slots))
        return 0;

    uint32_t index = slots->first_free - 1;
    Slot *slot = &slots->slots[index];
    slots->first_free = slot->next_free;
    slots->live++;
    *slot = (Slot){callback, userdata, slot->generation + 1, 0, repeats};
    return (TqTimerId)slot->generation << 32 | index;
}

const Slot *tq_slots_find(const Slots *slots, TqTimerId timer) {
    const Slot *slot = (uint32_t)timer < slots->used ? &slots->slots[(uint32_t)timer] : NULL;
    return slot && slot->callback && slot->generation == timer >> 32 ? slot : NULL;
}

bool tq_slots_remove(Slots *slots, TqTimerId timer) {
    if (!tq_slots_find(slots, timer))
        return false;

    Slot *slot = &slots->slots[(uint32_t)timer];
    slot->callback = NULL;
    slots->live--;
    if (slot->generation < LAST_GENERATION) {
        slot->next_free = slots->first_free;
        slots->first_free = (uint32_t)timer + 1;
    }
    return true;
}

void tq_slots_clear(Slots *slots) {
    free(slots->slots);
    *slots = (Slots){0};
}
