#include "tqctl/cron/boot.h"

#include <errno.h>
#include <stdio.h>

#include "tqctl/cron/timers.h"
#include "tqctl/output/clock.h"
#include "tqctl/worker/stored.h"
#include "tqctl/worker/strings.h"

#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
#define NOTE_PREFIX "boot:"

bool is_before_boot(Micros time) {
    return time < clock_wall() - clock_elapsed();
}

/* A refusal must not keep a runner from its other jobs, so it is only reported. */
static TqMessage *call_by_name(TqClient *client, TqRequest *request, const char *name) {
    TqMessage *reply = NULL;
    tq_request_set_string(request, "name", name);
    int result = tq_call(client, request, &reply);
    tq_request_free(request);
    if (result != -EREMOTEIO) {
        daemon_check(client, result);
        return reply;
    }
    notice("@reboot: %s (%s)", message_text(reply, "message").bytes, tq_message_get_error(reply));
    tq_message_free(reply);
    return NULL;
}

static void forget_other_boots(TqClient *client, uid_t uid, const char *note) {
    Entries notes = entries_load(client, request_for_user("list", RECORD_QUEUE, uid), NOTE_PREFIX);
    for (size_t i = 0; i < notes.count; i++) {
        const char *name = message_text(notes.items[i], "name").bytes;
        if (strcmp(name, note) != 0)
            tq_message_free(
                call_by_name(client, request_for_user("cancel", RECORD_QUEUE, uid), name));
    }
    entries_free(&notes);
}

static bool read_note_name(char *note, size_t size) {
    FILE *file = fopen(BOOT_ID_PATH, "re");
    char id[64];
    bool is_read = file && fscanf(file, "%63s", id) == 1;
    if (is_read)
        snprintf(note, size, NOTE_PREFIX "%s", id);
    else
        notice("@reboot: cannot read " BOOT_ID_PATH ": %m");
    if (file)
        fclose(file);
    return is_read;
}

/* Whether this call was the one that wrote the note. */
static bool write_note(TqClient *client, uid_t uid, const char *note) {
    TqRequest *request = request_for_user("schedule", RECORD_QUEUE, uid);
    tq_request_set_string(request, "at", FAR_FUTURE);
    tq_request_set_string(request, "if_exists", "keep");
    TqMessage *reply = call_by_name(client, request, note);
    bool is_first = reply && !tq_message_get_bool(reply, "kept");
    tq_message_free(reply);
    return is_first;
}

static int collect_boot_job(const TqMessage *entry, void *names) {
    TqMessage *stored = stored_command_read(entry);
    if (tq_message_get_bool(stored, "reboot") && !tq_message_get_bool(entry, "replaced"))
        strings_add(names, message_text(entry, "name").bytes);
    tq_message_free(stored);
    return 0;
}

static Strings find_boot_jobs(TqClient *client, uid_t uid) {
    static const char *const prefixes[] = {USER_PREFIX, SYSTEM_PREFIX};
    Strings names = {0};
    TqRequest *list = request_for_user("list", STORED_QUEUE, uid);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        tq_request_set_string(list, "prefix", prefixes[i]);
        daemon_walk(client, list, collect_boot_job, &names);
    }
    tq_request_free(list);
    return names;
}

void boot_jobs_trigger_once(TqClient *client, uid_t uid, bool adds_some) {
    Strings names = find_boot_jobs(client, uid);
    char note[80];
    if ((names.count > 0 || adds_some) && read_note_name(note, sizeof note) &&
        write_note(client, uid, note)) {
        for (size_t i = 0; i < names.count; i++)
            tq_message_free(call_by_name(client, request_for_user("trigger", STORED_QUEUE, uid),
                                         names.items[i]));
        forget_other_boots(client, uid, note);
    }
    strings_free(&names);
}
