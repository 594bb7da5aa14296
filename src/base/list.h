/* An intrusive, circular, doubly linked list. A link that is in no list points at itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct List {
    struct List *previous;
    struct List *next;
} List;

#define CONTAINER_OF(pointer, Type, member)                                                        \
    ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

/* The first item, or NULL. */
#define LIST_FIRST(list, Type, member)                                                             \
    (list_empty(list) ? NULL : CONTAINER_OF((list)->next, Type, member))

/* The body must not unlink `link`. */
#define LIST_FOR_EACH(link, list)                                                                  \
    for (List * (link) = (list)->next; (link) != (list); (link) = (link)->next)

static inline void list_init(List *list) {
    list->previous = list->next = list;
}

static inline bool list_empty(const List *list) {
    return list->next == list;
}

static inline bool list_linked(const List *link) {
    return link->next != link;
}

/* Harmless on a link that is in no list. */
static inline void list_remove(List *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

/* Moves `link` to the end of `list`, out of any list that it was in. */
static inline void list_append(List *list, List *link) {
    list_remove(link);
    link->previous = list->previous;
    link->next = list;
    list->previous->next = link;
    list->previous = link;
}

/* Moves all of `from`, in order, to the front of `list`. */
static inline void list_splice_front(List *list, List *from) {
    if (list_empty(from))
        return;
    from->previous->next = list->next;
    list->next->previous = from->previous;
    list->next = from->next;
    from->next->previous = list;
    list_init(from);
}
