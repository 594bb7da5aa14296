#include "calendar/duration.h"

#include "calendar/decimal.h"
#include "calendar/text.h"

#define WEEK (7 * DAY)
#define EXAMPLES "\"90\", \"250ms\", \"1h30m\" or \"2 days\""

/* Stand in for the length of a unit that has none in whole microseconds. */
enum {
    UNKNOWN = 0,
    VARIABLE = -1,
    NANOSECOND = -2
};

typedef struct Unit {
    Micros length;
    Span names[8];
} Unit;

static const Unit UNITS[] = {
    {SECOND, {SPAN("s"), SPAN("sec"), SPAN("secs"), SPAN("second"), SPAN("seconds")}},
    {MINUTE, {SPAN("m"), SPAN("min"), SPAN("mins"), SPAN("minute"), SPAN("minutes")}},
    {HOUR, {SPAN("h"), SPAN("hr"), SPAN("hrs"), SPAN("hour"), SPAN("hours")}},
    {MILLISECOND,
     {SPAN("ms"), SPAN("msec"), SPAN("msecs"), SPAN("millis"), SPAN("millisecond"),
      SPAN("milliseconds")}},
    {DAY, {SPAN("d"), SPAN("day"), SPAN("days")}},
    {WEEK, {SPAN("w"), SPAN("wk"), SPAN("wks"), SPAN("week"), SPAN("weeks")}},
    {1,
     {SPAN("us"), SPAN("usec"), SPAN("usecs"), SPAN("micros"), SPAN("microsecond"),
      SPAN("microseconds"), SPAN("\u00b5s"), SPAN("\u03bcs")}},
    {VARIABLE, {SPAN("mo"), SPAN("mos"), SPAN("mon"), SPAN("mons"), SPAN("month"), SPAN("months")}},
    {VARIABLE, {SPAN("y"), SPAN("yr"), SPAN("yrs"), SPAN("year"), SPAN("years")}},
    {NANOSECOND,
     {SPAN("ns"), SPAN("nsec"), SPAN("nsecs"), SPAN("nanos"), SPAN("nanosecond"),
      SPAN("nanoseconds")}},
};

/* The parts of a duration, added up without their common sign. */
typedef struct Sum {
    Micros size; /* NEVER once it has overflowed */
    bool negative;
} Sum;

static void sum_add(Sum *sum, Decimal number, Micros unit) {
    if (unit == NANOSECOND) {
        number.exponent -= 3;
        unit = 1;
    }
    if (__builtin_add_overflow(sum->size, decimal_scale(&number, unit, !sum->negative), &sum->size))
        sum->size = NEVER;
}

static Micros unit_named(Span name) {
    for (const Unit *unit = UNITS; unit < UNITS + sizeof UNITS / sizeof *UNITS; unit++)
        for (size_t i = 0; i < sizeof unit->names / sizeof(Span) && unit->names[i].length; i++)
            if (name.length == unit->names[i].length && text_equal(name, unit->names[i]))
                return unit->length;
    return UNKNOWN;
}

static Span take_unit_name(Span *rest) {
    Span name = *rest;
    if (span_starts_with(*rest, SPAN("\u00b5")) || span_starts_with(*rest, SPAN("\u03bc")))
        text_take_bytes(rest, 2);
    text_take_while(rest, is_letter);
    name.length -= rest->length;
    return name;
}

static bool refuse_variable_unit(Problem *problem) {
    return problem_set(problem, "months and years are ambiguous, as their length varies; use days "
                                "or weeks, or a cron schedule");
}

static bool refuse_colon(Problem *problem) {
    return problem_set(problem, "a duration with a colon is ambiguous unless it has hours, minutes "
                                "and seconds; write \"1:30:00\", \"1h30m\" or \"1m30s\"");
}

static bool refuse_missing_unit(Span rest, Problem *problem) {
    if (text_peek(rest) == ':')
        return refuse_colon(problem);
    if (text_peek(rest) == ',')
        return problem_set(problem,
                           "a comma in a number is ambiguous; write \"1.5s\" or \"1500s\"");
    if (rest.length == 0)
        return problem_set(problem, "the last number needs a unit, as in \"1h30m\"");
    return problem_set(problem, "expected a unit at \"%s\"; write a duration like " EXAMPLES,
                       text_excerpt(rest).text);
}

/* On entry, `unit` is that of the part before: after hours, as in "1H30M", M can only be minutes.
 */
static bool take_unit(Span *rest, Micros *unit, Problem *problem) {
    Span name = take_unit_name(rest);
    if (name.length == 0)
        return refuse_missing_unit(*rest, problem);
    if (span_equal(name, SPAN("M")) && *unit != HOUR)
        return problem_set(problem, "\"M\" is ambiguous: it could mean minutes or months; write "
                                    "\"min\" for minutes");
    *unit = unit_named(name);
    if (*unit == VARIABLE)
        return refuse_variable_unit(problem);
    if (*unit == UNKNOWN)
        return problem_set(problem,
                           "unknown unit \"%s\"; the units are ns, us, ms, s, min, h, d and w",
                           text_excerpt(name).text);
    return true;
}

/* Skips what joins the parts of "1 day, 2 hours and 5 minutes". */
static void skip_joint(Span *rest) {
    text_take(rest, ',');
    text_skip_spaces(rest);
    Span ahead = *rest;
    if (text_equal(text_take_while(&ahead, is_letter), SPAN("and")))
        *rest = ahead;
    text_skip_spaces(rest);
}

static bool take_sixtieths(Span *rest, Decimal *number) {
    if (!text_take(rest, ':'))
        return false;
    *number = (Decimal){.whole = text_take_while(rest, is_digit)};
    return number->whole.length == 2 && number->whole.bytes[0] < '6';
}

/* Reads all of `rest` as hours, minutes and seconds, such as "1:30:00" or "26:00:00.5". */
static bool read_clock_face(Span rest, Sum *sum) {
    Decimal hours = {.whole = text_take_while(&rest, is_digit)}, minutes, seconds;
    if (!hours.whole.length || !take_sixtieths(&rest, &minutes) || !take_sixtieths(&rest, &seconds))
        return false;
    if (text_take(&rest, '.'))
        seconds.fraction = text_take_while(&rest, is_digit);
    sum_add(sum, hours, HOUR);
    sum_add(sum, minutes, MINUTE);
    sum_add(sum, seconds, SECOND);
    text_skip_spaces(&rest);
    return rest.length == 0;
}

/* After days, Python and PostgreSQL give the rest its own sign: "-1 day, 23:59:59" is -1 s. */
static bool read_clock_after_days(Span rest, Sum *sum, Problem *problem) {
    Sum clock = {.negative = text_take_minus(&rest)};
    if (!read_clock_face(rest, &clock))
        return refuse_colon(problem);
    if (sum->size > DURATION_LIMIT || clock.size > DURATION_LIMIT)
        sum->size = NEVER;
    else
        sum->size += clock.negative == sum->negative ? clock.size : -clock.size;
    return true;
}

/* .NET and ps(1) join days to the rest with a dot or a dash: "1.02:00:00", "1-02:00:00". */
static bool read_clock(Span text, Sum *sum, Problem *problem) {
    Span rest = text;
    Decimal days = {.whole = text_take_while(&rest, is_digit)};
    if (days.whole.length && (text_take(&rest, '.') || text_take(&rest, '-')) && rest.length > 2 &&
        rest.bytes[2] == ':')
        sum_add(sum, days, DAY);
    else
        rest = text;
    return read_clock_face(rest, sum) || refuse_colon(problem);
}

static bool is_before_colon(char c) {
    return is_digit(c) || c == '.' || c == '-' || c == '+';
}

static bool starts_with_clock(Span rest) {
    return text_take_while(&rest, is_before_colon).length && text_peek(rest) == ':';
}

static bool read_parts(Span rest, Sum *sum, Problem *problem) {
    for (Micros unit = UNKNOWN;; skip_joint(&rest)) {
        if (unit >= DAY && starts_with_clock(rest))
            return read_clock_after_days(rest, sum, problem);
        Decimal number;
        if (!decimal_take(&rest, &number))
            return problem_set(problem, "expected a number%s%s%s; write a duration like " EXAMPLES,
                               rest.length ? " at \"" : "", text_excerpt(rest).text,
                               rest.length ? "\"" : "");
        text_skip_spaces(&rest);
        if (rest.length == 0 && unit == UNKNOWN)
            unit = SECOND;
        else if (!take_unit(&rest, &unit, problem))
            return false;
        sum_add(sum, number, unit);
        text_skip_spaces(&rest);
        if (rest.length == 0)
            return true;
    }
}

/* Takes a number followed by `designator`, if that comes next. ISO 8601 has no exponents. */
static bool take_designated(Span *rest, char designator, Decimal *number) {
    Span ahead = *rest;
    if (!decimal_take_plain(&ahead, number) || !text_take(&ahead, designator))
        return false;
    *rest = ahead;
    return true;
}

/* Takes ISO 8601 parts, each at most once and in order. Tells whether there was any. */
static bool take_iso_parts(Span *rest, const char *designators, Sum *sum) {
    size_t before = rest->length;
    for (Decimal number; *designators; designators++)
        if (take_designated(rest, *designators, &number))
            sum_add(sum, number, unit_named((Span){designators, 1}));
    return rest->length < before;
}

/* `rest` follows the P. Some libraries always write years and months, so zeros are let through. */
static bool read_iso(Span rest, Sum *sum, Problem *problem) {
    bool complete = false;
    for (const char *designator = "ym"; *designator; designator++) {
        Decimal number;
        if (!take_designated(&rest, *designator, &number))
            continue;
        if (decimal_scale(&number, 1, true) != 0)
            return refuse_variable_unit(problem);
        complete = true;
    }
    complete |= take_iso_parts(&rest, "wd", sum);
    if (text_take(&rest, 't'))
        complete = take_iso_parts(&rest, "hms", sum);
    text_skip_spaces(&rest);
    if (!complete || rest.length)
        return problem_set(problem, "not an ISO 8601 duration; write one like \"PT15M\" or "
                                    "\"P1DT12H\", or with units like \"1h30m\"");
    return true;
}

static bool accept_duration(Micros duration, Micros *out, Problem *problem) {
    if (duration > DURATION_LIMIT || duration < -DURATION_LIMIT)
        return problem_set(problem, "the duration is too long; the limit is 1,000 years");
    *out = duration;
    return true;
}

bool duration_parse(Span text, Micros *out, Problem *problem) {
    text_skip_spaces(&text);
    if (text.length == 0)
        return problem_set(problem, "the duration is empty; write one like " EXAMPLES);
    Sum sum = {.negative = text_take_minus(&text)};
    text_skip_spaces(&text);
    bool read = text_take(&text, 'p')     ? read_iso(text, &sum, problem)
                : starts_with_clock(text) ? read_clock(text, &sum, problem)
                                          : read_parts(text, &sum, problem);
    return read && accept_duration(sum.negative ? -sum.size : sum.size, out, problem);
}

bool duration_is_unit(Span word) {
    return unit_named(word) != UNKNOWN;
}

bool duration_parse_seconds(Span json_number, Micros *out, Problem *problem) {
    Micros duration;
    if (!decimal_parse(json_number, SECOND, &duration))
        return problem_set(problem, "expected a number of seconds");
    return accept_duration(duration, out, problem);
}
