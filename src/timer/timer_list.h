/* The list in a slot. Its ends are marked by 0, so an entry in the middle leaves without it. */
#pragma once

#include "base/micros.h"
#include "base/slab.h"

/* The first member of a slab cell. */
typedef struct TimerEntry {
    Micros deadline;
    Ref previous;
    Ref next;
} TimerEntry;

typedef struct TimerList {
    Ref head;
    Ref tail;
} TimerList;

static inline TimerEntry *timer_entry_at(Ref ref) {
    return slab_at(ref);
}

static inline void timer_list_append(TimerList *list, TimerEntry *entry, Ref ref) {
    entry->previous = list->tail;
    entry->next = 0;
    *(list->tail ? &timer_entry_at(list->tail)->next : &list->head) = ref;
    list->tail = ref;
}

static inline void timer_list_prepend(TimerList *list, TimerEntry *entry, Ref ref) {
    entry->previous = 0;
    entry->next = list->head;
    *(list->head ? &timer_entry_at(list->head)->previous : &list->tail) = ref;
    list->head = ref;
}

static inline void timer_list_remove(TimerList *list, const TimerEntry *entry) {
    *(entry->previous ? &timer_entry_at(entry->previous)->next : &list->head) = entry->next;
    *(entry->next ? &timer_entry_at(entry->next)->previous : &list->tail) = entry->previous;
}

/* Stable, and without allocation. */
void timer_list_sort(TimerList *list);
