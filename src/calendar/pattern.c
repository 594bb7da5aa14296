#include "calendar/pattern.h"

#include "calendar/decimal.h"
#include "calendar/duration.h"
#include "calendar/text.h"

#define IN(member) offsetof(Written, member)

typedef struct Word {
    const char *text;
    int value;
} Word;

static const Word HALF_DAYS[] = {{"am", 0}, {"pm", 1}, {"a.m.", 0}, {"p.m.", 1}, {0}};
static const Word NAMED_HOURS[] = {{"midnight", 0}, {"noon", 12}, {"teatime", 16}, {0}};
static const Word NEAR_DAYS[] = {{"yesterday", -1}, {"today", 0}, {"tomorrow", 1}, {0}};
static const Word ORDINALS[] = {{"st", 0}, {"nd", 0}, {"rd", 0}, {"th", 0}, {0}};
static const Word SHIFT_SIGNS[] = {{"+", 0}, {"in", 0}, {"-", 1}, {0}};
static const Word UTC_NAMES[] = {{"utc", 0}, {"gmt", 0}, {"ut", 0}, {0}};
static const Word DAY_UNITS[] = {{"day", 1}, {"days", 1}, {"week", 7}, {"weeks", 7}, {0}};
static const Word MONTH_UNITS[] = {{"month", 1}, {"months", 1}, {"year", 12}, {"years", 12}, {0}};

/* Whether the text goes on with the word or the number that was just taken from it. */
static bool is_cut_short(Span rest) {
    char last = rest.bytes[-1], next = text_peek(rest);
    return is_digit(last) ? is_digit(next) : is_letter(last) && is_letter(next);
}

static bool take_word(Span *rest, const Word *words, int *value) {
    for (; words->text; words++) {
        Span ahead = *rest;
        if (text_take_prefix(&ahead, span_of(words->text)) && !is_cut_short(ahead)) {
            *rest = ahead;
            *value = words->value;
            return true;
        }
    }
    return false;
}

static bool take_digits(Span *rest, size_t fewest, size_t most, int *value) {
    size_t count = 0;
    int number = 0;
    for (; count < most && count < rest->length && is_digit(rest->bytes[count]); count++)
        number = number * 10 + (rest->bytes[count] - '0');
    text_take_bytes(rest, count);
    *value = number;
    return count >= fewest;
}

/* Four digits that stand alone and are less than this are a time of day. */
static bool take_lone_year(Span *rest, Written *written) {
    return take_digits(rest, 4, 4, &written->civil.year) && written->civil.year >= 1970;
}

static bool take_short_year(Span *rest, Written *written) {
    bool is_there = take_digits(rest, 2, 2, &written->civil.year);
    written->civil.year += 2000;
    return is_there;
}

static bool take_month_name(Span *rest, Written *written) {
    written->civil.month = civil_month_named(text_take_while(rest, is_letter));
    text_take(rest, '.');
    return written->civil.month >= 0;
}

static bool take_weekday_name(Span *rest, Written *written) {
    written->weekday = civil_weekday_named(text_take_while(rest, is_letter));
    text_take(rest, '.');
    return written->weekday >= 0;
}

static bool skip_ordinal(Span *rest, Written *written) {
    (void)written;
    take_word(rest, ORDINALS, &(int){0});
    return true;
}

static bool take_seconds(Span *rest, Written *written) {
    if (!take_digits(rest, 2, 2, &written->civil.second))
        return false;
    Span ahead = *rest;
    if ((text_take(&ahead, '.') || text_take(&ahead, ',')) && is_digit(text_peek(ahead))) {
        Decimal fraction = {.fraction = text_take_while(&ahead, is_digit)};
        written->civil.microsecond = (int)decimal_scale(&fraction, SECOND, true);
        *rest = ahead;
    }
    return true;
}

static bool take_any_seconds(Span *rest, Written *written) {
    return !text_take(rest, ':') || take_seconds(rest, written);
}

static bool take_offset_sign(Span *rest, Written *written) {
    written->is_west = text_take(rest, '-');
    return written->is_west || text_take(rest, '+');
}

static bool skip_utc(Span *rest, Written *written) {
    (void)written;
    return take_word(rest, UTC_NAMES, &(int){0});
}

/* A zone that has no letters for its offset is abbreviated as "+03" or "+0545". */
static bool skip_offset_again(Span *rest, Written *written) {
    int number;
    if (!text_take(rest, written->is_west ? '-' : '+'))
        return false;
    size_t digits = text_take_number(rest, &number);
    return (digits == 2 || digits == 4) &&
           number * (digits == 2 ? 100 : 1) ==
               written->offset_hours * 100 + written->offset_minutes;
}

static bool is_in_zone_name(char c) {
    return is_letter(c) || is_digit(c) || c == '/' || c == '_' || c == '-' || c == '+';
}

static bool take_any_zone(Span *rest, Written *written) {
    written->zone = text_take_while(rest, is_in_zone_name);
    return is_letter(text_peek(written->zone));
}

static bool take_city_zone(Span *rest, Written *written) {
    return take_any_zone(rest, written) && memchr(written->zone.bytes, '/', written->zone.length);
}

/* With a unit, "+10 min" would be an offset of ten hours. */
static bool take_abbreviation(Span *rest, Written *written) {
    Span word = written->abbreviation = text_take_while(rest, is_letter);
    return word.length >= 3 && word.length <= 5 && !duration_is_unit(word);
}

static bool take_calendar_unit(Span *rest, Written *written) {
    return take_word(rest, DAY_UNITS, &written->unit_days) ||
           take_word(rest, MONTH_UNITS, &written->unit_months);
}

/* A bare number is no shift: it is an offset, or lacks its unit by mistake. */
static bool take_duration(Span *rest, Written *written) {
    Span text = text_trim(text_take_bytes(rest, rest->length));
    Problem ignored;
    return text_peek(text) != '-' && !decimal_parse(text, 1, &(Micros){0}) &&
           duration_parse(text, &written->shift, &ignored);
}

static bool take_duration_ago(Span *rest, Written *written) {
    const Span ago = SPAN("ago");
    Span ending = text_trim(text_take_bytes(rest, rest->length));
    if (ending.length <= ago.length)
        return false;
    Span duration = text_take_bytes(&ending, ending.length - ago.length);
    written->is_shifted_back = true;
    return text_equal(ending, ago) && take_duration(&duration, written);
}

static bool skip_digits(Span *rest, Written *written) {
    (void)written;
    return text_take_while(rest, is_digit).length;
}

static bool is_in_comment(char c) {
    return c != ')' && c != ']';
}

static bool skip_comment(Span *rest, Written *written) {
    (void)written;
    text_take_while(rest, is_in_comment);
    return true;
}

static bool skip_spaces_before_more(Span *rest, Written *written) {
    (void)written;
    text_skip_spaces(rest);
    return rest->length;
}

/* What a % and a letter take: so many digits, or one of some words, into a member; or else more. */
typedef struct Directive {
    uint8_t member;
    uint8_t fewest;
    uint8_t most;
    const Word *words;
    bool (*take)(Span *rest, Written *written);
} Directive;

static const Directive DIRECTIVES[128] = {
    ['Y'] = {IN(civil.year), 4, 4},
    ['y'] = {.take = take_short_year},
    ['C'] = {.take = take_lone_year},
    ['m'] = {IN(civil.month), 1, 2},
    ['N'] = {IN(civil.month), 2, 2},
    ['b'] = {.take = take_month_name},
    ['d'] = {IN(civil.day), 1, 2},
    ['E'] = {IN(civil.day), 2, 2},
    ['t'] = {.take = skip_ordinal},
    ['a'] = {.take = take_weekday_name},
    ['r'] = {IN(days_ahead), .words = NEAR_DAYS},
    ['H'] = {IN(civil.hour), 1, 2},
    ['K'] = {IN(civil.hour), 2, 2},
    ['h'] = {IN(civil.hour), .words = NAMED_HOURS},
    ['M'] = {IN(civil.minute), 2, 2},
    ['S'] = {.take = take_any_seconds},
    ['F'] = {.take = take_seconds},
    ['p'] = {IN(is_afternoon), .words = HALF_DAYS},
    ['+'] = {.take = take_offset_sign},
    ['o'] = {IN(offset_hours), 1, 2},
    ['k'] = {IN(offset_hours), 2, 2},
    ['O'] = {IN(offset_minutes), 2, 2},
    ['='] = {.take = skip_offset_again},
    ['u'] = {.take = skip_utc},
    ['Z'] = {.take = take_any_zone},
    ['z'] = {.take = take_city_zone},
    ['A'] = {.take = take_abbreviation},
    ['s'] = {IN(is_shifted_back), .words = SHIFT_SIGNS},
    ['n'] = {IN(shift_count), 1, 4},
    ['U'] = {.take = take_calendar_unit},
    ['D'] = {.take = take_duration},
    ['G'] = {.take = take_duration_ago},
    ['#'] = {.take = skip_digits},
    ['*'] = {.take = skip_comment},
    ['>'] = {.take = skip_spaces_before_more},
};

static bool take_directive(const Directive *directive, Span *rest, Written *written) {
    int *member = (int *)((char *)written + directive->member);
    if (directive->most)
        return take_digits(rest, directive->fewest, directive->most, member);
    return directive->words ? take_word(rest, directive->words, member)
                            : directive->take(rest, written);
}

static bool take_all(const char *pattern, Span *rest, Written *written) {
    for (bool fits = true; fits; pattern++) {
        if (*pattern == '\0')
            return !is_cut_short(*rest);
        if (*pattern == '%') {
            fits = take_directive(&DIRECTIVES[(uint8_t) * ++pattern], rest, written);
        } else if (*pattern == ' ' || *pattern == '$') {
            text_skip_spaces(rest);
            fits = *pattern == ' ' || rest->length == 0;
        } else {
            fits = text_take(rest, to_lower(*pattern));
        }
    }
    return false;
}

bool pattern_take(const char *pattern, Span *rest, Written *written) {
    Span ahead = *rest;
    Written before = *written;
    bool fits = take_all(pattern, &ahead, written);
    if (fits)
        *rest = ahead;
    else
        *written = before;
    return fits;
}
