#include "tqctl/output/owner.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "tqctl/output/text.h"

#define CACHE_SIZE 64

typedef struct CachedName {
    Owner owner;
    char name[64]; /* empty in an unused slot */
} CachedName;

Owner owner_of_caller(void) {
    static int64_t uid = -1;
    if (uid < 0)
        uid = geteuid();
    return (Owner){false, uid};
}

Owner owner_of(const TqMessage *message) {
    int64_t gid = tq_message_get_integer(message, "gid", -1);
    if (gid >= 0)
        return (Owner){true, gid};
    return (Owner){false, tq_message_get_integer(message, "uid", owner_of_caller().number)};
}

int owner_compare(Owner a, Owner b) {
    return a.is_group != b.is_group ? a.is_group - b.is_group
                                    : (a.number > b.number) - (a.number < b.number);
}

/* Each look-up reads a file or asks a server, and a list may have a million rows. */
const char *owner_name(Owner owner) {
    static CachedName cache[CACHE_SIZE];
    CachedName *cached = &cache[(2 * (uint64_t)owner.number + owner.is_group) % CACHE_SIZE];
    if (*cached->name && owner_compare(cached->owner, owner) == 0)
        return cached->name;
    cached->owner = owner;
    const struct group *group = owner.is_group ? getgrgid(owner.number) : NULL;
    const struct passwd *user = owner.is_group ? NULL : getpwuid(owner.number);
    if (group || user)
        snprintf(cached->name, sizeof cached->name, "%s", group ? group->gr_name : user->pw_name);
    else
        snprintf(cached->name, sizeof cached->name, "%lld", (long long)owner.number);
    return cached->name;
}

void owner_write(FILE *out, Owner owner) {
    if (owner.is_group)
        fputc('@', out);
    if (owner_compare(owner, owner_of_caller()) != 0)
        text_print(out, span_of(owner_name(owner)));
}
