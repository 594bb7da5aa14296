#include "timer/timer_list.h"

/* Merges two sorted chains of `next` links. The older one wins ties. */
static Ref merge(Ref older, Ref newer) {
    Ref head = 0;
    Ref *end = &head;
    while (older && newer) {
        Ref *from =
            timer_entry_at(newer)->deadline < timer_entry_at(older)->deadline ? &newer : &older;
        *end = *from;
        end = &timer_entry_at(*from)->next;
        *from = *end;
    }
    *end = older ? older : newer;
    return head;
}

/* Cuts the run that is already in order off the front of a chain. */
static Ref take_run(Ref *chain) {
    Ref head = *chain;
    TimerEntry *last = timer_entry_at(head);
    while (last->next && timer_entry_at(last->next)->deadline >= last->deadline)
        last = timer_entry_at(last->next);
    *chain = last->next;
    last->next = 0;
    return head;
}

void timer_list_sort(TimerList *list) {
    Ref merged[32] = {0}; /* place n holds 2^n runs, or nothing */
    size_t places = 0;
    for (Ref rest = list->head; rest;) {
        Ref run = take_run(&rest);
        size_t n = 0;
        for (; merged[n]; merged[n++] = 0)
            run = merge(merged[n], run);
        merged[n] = run;
        places += n == places;
    }
    *list = (TimerList){0};
    for (size_t n = 0; n < places; n++)
        list->head = merge(merged[n], list->head);
    for (Ref ref = list->head; ref; ref = timer_entry_at(ref)->next) {
        timer_entry_at(ref)->previous = list->tail;
        list->tail = ref;
    }
}
