/*
 * A strict check of RFC 8259 JSON in UTF-8 that finds where values lie, and decodes nothing.
 *
 * json-c accepts text that isn't JSON, alters some that is, and can't tell a value's raw bytes.
 * This pass makes up for that.
 *
 *     JsonScan scan = json_scan_object(line);
 *     for (JsonMember member; json_scan_next(&scan, &member);)
 *         ...
 *     if (scan.error) ...
 */
#pragma once

#include <stdint.h>

#include "base/span.h"

#define JSON_SCAN_MAX_DEPTH 128

typedef struct JsonScan {
    const char *start;
    const char *at; /* after an error, the byte at fault */
    const char *end;
    const char *error;    /* NULL, or what is wrong */
    bool too_deep;        /* the error is nesting beyond JSON_SCAN_MAX_DEPTH */
    bool met_escape;      /* in any string so far */
    const char *pause_at; /* the caller may set it, to scan a long text in slices */
    bool paused;          /* inside a value: go on by passing the same member again */
    char closer;
    size_t count;
    unsigned depth;                             /* within the value */
    uint64_t objects[JSON_SCAN_MAX_DEPTH / 64]; /* a bit for each level that is an object */
} JsonScan;

typedef struct JsonMember {
    Span key;       /* between its quotes, with escapes as they stand; empty in an array */
    Span value;     /* the first byte tells its type */
    size_t items;   /* how many the value has, if it is an array or object */
    unsigned depth; /* how deeply the value nests: 0 for a scalar */
} JsonMember;

/* The text must be one object, or one array, with nothing but white space around it. */
JsonScan json_scan_object(Span text);
JsonScan json_scan_array(Span text);

/* False at the end, on an error, and on a pause. */
bool json_scan_next(JsonScan *scan, JsonMember *member);

/* Checks that the text is one value of any type. Returns NULL, or what is wrong. */
const char *json_scan_value(Span text, JsonMember *member);
