#include "calendar/forms.h"

#include "calendar/pattern.h"
#include "calendar/text.h"

#define FULL_DATE (WRITTEN_DATE | WRITTEN_YEAR)
#define DAY_OR_TIME (WRITTEN_ANY_DAY | WRITTEN_TIME)
/* Else "2030-07" and "now +05" would be times with offsets. */
#define NO_OFFSET_AFTER (WRITTEN_FOUR_DIGITS | WRITTEN_NOW)

typedef struct Form {
    const char *pattern; /* see pattern.h */
    unsigned gives;      /* none of these parts may have come before */
    unsigned needs;      /* one of these must have */
    unsigned bars;       /* none of these may have either */
} Form;

/* The first form that fits is taken, so of two that start alike the longer comes first. */
static const Form FORMS[] = {
    /* RFC 3339, which nearly all input is. */
    {"%Y-%m-%d", FULL_DATE, 0, WRITTEN_NEAR_DAY},
    {"T%H:%M%S", WRITTEN_TIME, WRITTEN_DATE, 0},
    {"%H:%M%S", WRITTEN_TIME, 0, 0},
    {"%s %n %U$", WRITTEN_SHIFT, 0, 0}, /* these two start like an offset */
    {"%s %D", WRITTEN_SHIFT, 0, 0},
    {"%+%o:%O", WRITTEN_OFFSET, WRITTEN_TIME, NO_OFFSET_AFTER},
    {"Z", WRITTEN_UTC, WRITTEN_TIME, WRITTEN_ABBREVIATION},

    /* Days. */
    {"%Y/%m/%d", FULL_DATE, 0, WRITTEN_NEAR_DAY},
    {"%Y%N%E", FULL_DATE, 0, WRITTEN_NEAR_DAY},
    {"%d.%m.%Y", FULL_DATE, 0, WRITTEN_NEAR_DAY},
    {"%d.%m.%y", FULL_DATE, WRITTEN_TIME, WRITTEN_NEAR_DAY},
    {"%m/%d/%Y", FULL_DATE | WRITTEN_SLASHES, 0, WRITTEN_NEAR_DAY},
    {"%m/%d/%y", FULL_DATE | WRITTEN_SLASHES, WRITTEN_TIME, WRITTEN_NEAR_DAY},
    {"%d-%b-%Y", FULL_DATE, 0, WRITTEN_NEAR_DAY},
    {"%d/%b/%Y:%H:%M%S", FULL_DATE | WRITTEN_TIME, 0, WRITTEN_NEAR_DAY},
    {"%d%t %b", WRITTEN_DATE, 0, WRITTEN_NEAR_DAY},
    {"%b %d%t", WRITTEN_DATE, 0, WRITTEN_NEAR_DAY},
    {"%C", WRITTEN_YEAR, WRITTEN_DATE, 0},
    {"%a", WRITTEN_WEEKDAY, 0, WRITTEN_NEAR_DAY},
    {"this %a", WRITTEN_WEEKDAY, 0, WRITTEN_NEAR_DAY},
    {"next %a", WRITTEN_WEEKDAY | WRITTEN_NEXT, 0, WRITTEN_ANY_DAY},
    {"%r", WRITTEN_NEAR_DAY, 0, WRITTEN_ANY_DAY},

    /* Times of day. */
    {"T%K%M%F", WRITTEN_TIME, WRITTEN_DATE, 0},
    {"T%K%M", WRITTEN_TIME, WRITTEN_DATE, 0},
    {"%H.%M %p", WRITTEN_TIME | WRITTEN_HALF_DAY, 0, 0},
    {"%H %p", WRITTEN_TIME | WRITTEN_HALF_DAY, 0, 0},
    {"%p", WRITTEN_HALF_DAY, WRITTEN_TIME, WRITTEN_NOW | WRITTEN_NAMED_HOUR},
    {"%K%M", WRITTEN_TIME | WRITTEN_FOUR_DIGITS, 0, 0},
    {"%h", WRITTEN_TIME | WRITTEN_NAMED_HOUR, 0, 0},
    {"now", WRITTEN_TIME | WRITTEN_NOW, 0, 0},
    {"next %U", WRITTEN_SHIFT, 0, 0},
    {"%G", WRITTEN_TIME | WRITTEN_NOW | WRITTEN_SHIFT, 0, WRITTEN_ANY_DAY},

    /* Offsets and zones. */
    {"%+%k%O", WRITTEN_OFFSET, WRITTEN_TIME, NO_OFFSET_AFTER},
    {"%+%k", WRITTEN_OFFSET | WRITTEN_HOURS_OFFSET, WRITTEN_TIME, NO_OFFSET_AFTER},
    {"%u %+%o:%O", WRITTEN_OFFSET, WRITTEN_TIME, 0},
    {"%u %+%k%O", WRITTEN_OFFSET, WRITTEN_TIME, 0},
    {"%u%+%o", WRITTEN_OFFSET, WRITTEN_TIME, 0},
    {"%u", WRITTEN_UTC, DAY_OR_TIME, WRITTEN_ABBREVIATION},
    {"[%Z]", WRITTEN_ZONE, WRITTEN_TIME, 0},
    {"[!%Z]", WRITTEN_ZONE, WRITTEN_TIME, 0},
    {"(%z)", WRITTEN_ZONE, DAY_OR_TIME, 0},
    {"%z", WRITTEN_ZONE, DAY_OR_TIME, WRITTEN_UTC},

    /* What adds nothing: small words, comments, and the end of what Go prints. */
    {"at%>", 0, 0, WRITTEN_TIME},
    {"on%>", 0, 0, WRITTEN_ANY_DAY},
    {"(%*)", 0, WRITTEN_ANY_OFFSET | WRITTEN_ZONE, 0},
    {"[%*]", 0, WRITTEN_ANY_OFFSET, 0},
    {"(in %#%*)", 0, WRITTEN_TIME, 0},
    {"(%#%*)", 0, WRITTEN_TIME, 0},
    {"%=", 0, WRITTEN_OFFSET, 0},
    {"m=+%#.%#", 0, WRITTEN_OFFSET, 0},

    /* Any other short word. */
    {"%A", WRITTEN_ABBREVIATION, WRITTEN_TIME, WRITTEN_UTC},
};

static bool take_part(Span *rest, unsigned unwanted, Written *written) {
    unsigned parts = written->parts;
    for (const Form *form = FORMS; form < FORMS + sizeof FORMS / sizeof *FORMS; form++) {
        if (form->gives & (parts | unwanted) || form->bars & parts ||
            (form->needs && !(form->needs & parts)))
            continue;
        if (pattern_take(form->pattern, rest, written)) {
            written->parts |= form->gives;
            return true;
        }
    }
    return false;
}

static void skip_separators(Span *rest) {
    text_skip_spaces(rest);
    if (text_take(rest, ','))
        text_skip_spaces(rest);
}

bool forms_read(Span text, bool may_be_relative, Written *written) {
    *written = (Written){.shift_count = 1};
    for (skip_separators(&text); text.length; skip_separators(&text))
        if (!take_part(&text, may_be_relative ? 0 : WRITTEN_RELATIVE_PARTS, written))
            return false;
    return written->parts != 0;
}
