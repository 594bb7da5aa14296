/* The line scanner: it accepts just what iconv, SQLite and json-c all do. Each alone is laxer. */
#include <iconv.h>
#include <json.h>
#include <sqlite3.h>

#include "base/json_scan.h"
#include "fuzz/fuzz.h"

static bool is_utf8(Span text) {
    static iconv_t converter;
    converter = converter ? converter : iconv_open("UTF-32LE", "UTF-8");
    size_t room = 4 * text.length + 1;
    char *wide = malloc(room), *out = wide, *in = (char *)text.bytes;
    bool converted = iconv(converter, &in, &text.length, &out, &room) != (size_t)-1;
    free(wide);
    return converted;
}

static bool sqlite_accepts(Span text) {
    static sqlite3 *database;
    static sqlite3_stmt *query;
    if (!database) {
        EXPECT(sqlite3_open(":memory:", &database) == SQLITE_OK);
        EXPECT(sqlite3_prepare_v2(database, "SELECT json_valid(?)", -1, &query, NULL) == SQLITE_OK);
    }
    sqlite3_bind_text(query, 1, text.bytes, (int)text.length, SQLITE_STATIC);
    EXPECT(sqlite3_step(query) == SQLITE_ROW);
    bool valid = sqlite3_column_int(query, 0);
    sqlite3_reset(query);
    return valid;
}

static bool json_c_accepts(Span text) {
    json_tokener *tokener = json_tokener_new_ex(2 * JSON_SCAN_MAX_DEPTH);
    json_object_put(json_tokener_parse_ex(tokener, padded(text).bytes, -1));
    bool accepted = json_tokener_get_error(tokener) == json_tokener_success;
    json_tokener_free(tokener);
    return accepted;
}

static bool is_json(Span text) {
    return !memchr(text.bytes, '\0', text.length) && is_utf8(text) && sqlite_accepts(text) &&
           json_c_accepts(text);
}

/* Walks the members, which must lie in order, and each be the same value when taken alone. */
static void check_members(JsonScan scan, bool should_pass, const JsonMember *whole) {
    const char *passed = scan.start;
    size_t count = 0;
    unsigned depth = 0;
    for (JsonMember member, alone; json_scan_next(&scan, &member); count++) {
        EXPECT(member.value.bytes > passed && member.value.bytes + member.value.length <= scan.end);
        EXPECT(member.key.length == 0 ||
               (member.key.bytes > passed && member.key.bytes[-1] == '"' &&
                member.key.bytes[member.key.length] == '"'));
        EXPECT(!json_scan_value(member.value, &alone) && alone.value.length == member.value.length);
        EXPECT(alone.items == member.items && alone.depth == member.depth);
        passed = member.value.bytes + member.value.length;
        depth = member.depth > depth ? member.depth : depth;
    }
    EXPECT(scan.at >= scan.start && scan.at <= scan.end);
    /* A member may nest as deeply as a whole value, so the walk allows one level more. */
    if (depth == JSON_SCAN_MAX_DEPTH)
        return;
    EXPECT(!scan.error == should_pass);
    EXPECT(scan.error || (whole->items == count && whole->depth == depth + 1));
}

void fuzz(Span input) {
    JsonMember whole = {0};
    const char *error = json_scan_value(input, &whole);
    EXPECT(!error == is_json(input) || (error && whole.depth == JSON_SCAN_MAX_DEPTH));
    check_members(json_scan_object(input), !error && whole.value.bytes[0] == '{', &whole);
    check_members(json_scan_array(input), !error && whole.value.bytes[0] == '[', &whole);
}
