/* Whose a queue is. */
#pragma once

#include <stdio.h>

#include "tqctl/output/message.h"

typedef struct Owner {
    bool is_group;
    int64_t number;
} Owner;

Owner owner_of_caller(void);
/* By "gid" or "uid". With neither, it is the caller. */
Owner owner_of(const TqMessage *message);
/* 0 if they are the same. */
int owner_compare(Owner a, Owner b);

/* The name, or else the number. It lasts until the next call. */
const char *owner_name(Owner owner);
/* The user, or "@" and the group; nothing for the caller. */
void owner_write(FILE *out, Owner owner);
