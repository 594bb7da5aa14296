#include "cluster/agent/identity.h"

#include <grp.h>
#include <pwd.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/varint.h"
#include "cluster/clock.h"

#define EVERYONE_LIFETIME SECOND

typedef struct Principal {
    PrincipalKey key;
    bool is_known;
    uint32_t number;
    List link;
} Principal;

typedef struct Alias {
    uint32_t local;
    Principal *principal;
} Alias;

void directory_init(Directory *directory) {
    *directory = (Directory){0};
    list_init(&directory->known);
    list_init(&directory->wanted);
    list_init(&directory->asked);
}

void directory_ask(Directory *directory, Query *query) {
    for (Principal *principal; query->name_count < QUERY_NAMES &&
                               (principal = LIST_FIRST(&directory->wanted, Principal, link));) {
        query->names[query->name_count++] = principal->key;
        list_append(&directory->asked, &principal->link);
    }
}

void directory_learn(Directory *directory, const uint32_t *numbers) {
    if (!numbers) {
        list_splice_front(&directory->wanted, &directory->asked);
        return;
    }
    for (Principal *principal; (principal = LIST_FIRST(&directory->asked, Principal, link));) {
        principal->number = *numbers++;
        principal->is_known = true;
        list_append(&directory->known, &principal->link);
    }
}

void directory_forget(Directory *directory) {
    for (Principal *principal; (principal = LIST_FIRST(&directory->known, Principal, link));) {
        principal->is_known = false;
        list_remove(&principal->link);
    }
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const PrincipalKey *)a)->text, ((const PrincipalKey *)b)->text);
}

static Principal *find_or_add(Directory *directory, const PrincipalKey *key) {
    Principal **found = tfind(key, &directory->by_key, compare_keys);
    if (found)
        return *found;
    Principal *principal = malloc(sizeof *principal);
    if (!principal)
        return NULL;
    *principal = (Principal){.key = *key};
    list_init(&principal->link);
    if (tsearch(principal, &directory->by_key, compare_keys))
        return principal;
    free(principal);
    return NULL;
}

static size_t alias_count(const Buffer *aliases) {
    return buffer_length(aliases) / sizeof(Alias);
}

/* A name that would have to be cut counts as none, as it might then be another's. */
static bool add_alias(Buffer *aliases, Directory *directory, char kind, const char *name,
                      uint32_t local) {
    PrincipalKey key;
    if (alias_count(aliases) == MOST_ALIASES ||
        snprintf(key.text, sizeof key.text, "%c%s", kind, name) >= (int)sizeof key.text)
        return false;
    Alias alias = {local, find_or_add(directory, &key)};
    if (alias.principal)
        buffer_append(aliases, (Span){(const char *)&alias, sizeof alias});
    else
        aliases->failed = true;
    return !aliases->failed;
}

static void list_everyone(Directory *directory) {
    Buffer *aliases = &directory->everyone;
    if (clock_now() < directory->everyone_until)
        return;
    buffer_truncate(aliases, 0);
    setpwent();
    for (const struct passwd *user; (user = getpwent());)
        if (user->pw_uid != 0)
            add_alias(aliases, directory, 'u', user->pw_name, user->pw_uid);
    endpwent();
    setgrent();
    for (const struct group *group; (group = getgrent());)
        add_alias(aliases, directory, 'g', group->gr_name, group->gr_gid);
    endgrent();
    directory->everyone_until = clock_now() + EVERYONE_LIFETIME;
}

static const char *user_name(uid_t uid) {
    if (uid == 0)
        return "root";
    const struct passwd *user = getpwuid(uid);
    return user ? user->pw_name : NULL;
}

bool identity_init(Identity *identity, Directory *directory, const Peer *peer) {
    *identity = (Identity){.uid = peer->uid};
    Buffer *aliases = &identity->aliases;
    const char *name = user_name(peer->uid);
    if (!name || !add_alias(aliases, directory, 'u', name, peer->uid))
        return false;
    for (size_t i = 0; i < peer->group_count; i++) {
        const struct group *group = getgrgid(peer->groups[i]);
        identity->group_count +=
            group && add_alias(aliases, directory, 'g', group->gr_name, peer->groups[i]);
    }
    if (peer->uid == 0) {
        list_everyone(directory);
        buffer_append(aliases, buffer_span(&directory->everyone));
    }
    return !aliases->failed;
}

bool identity_write(const Identity *identity, Directory *directory, const char *zone, Buffer *out) {
    const Alias *aliases = (const Alias *)(const void *)buffer_span(&identity->aliases).bytes;
    size_t count = MIN(alias_count(&identity->aliases), MOST_ALIASES);
    bool is_complete = true;
    for (size_t i = 0; i < count; i++) {
        Principal *principal = aliases[i].principal;
        is_complete &= principal->is_known;
        if (!list_linked(&principal->link))
            list_append(&directory->wanted, &principal->link);
    }
    char *at = is_complete ? buffer_tail(out, strlen(zone) + (2 + 2 * count) * VARINT_MAX) : NULL;
    if (!at)
        return false;
    at = varint_put(varint_put_span(at, span_of(zone)), identity->group_count);
    for (size_t i = 0; i < count; i++) {
        const Principal *principal = aliases[i].principal;
        at = varint_put(at, 2 * (uint64_t)aliases[i].local + (*principal->key.text == 'g'));
        at = varint_put(at, principal->number);
    }
    buffer_commit(out, at);
    return true;
}

void identity_free(Identity *identity) {
    buffer_free(&identity->aliases);
}
