#include <json.h>
#include <stdio.h>

#include "base/dice.h"
#include "base/json_scan.h"
#include "base/json_write.h"
#include "base/siphash.h"
#include "support/suite.h"

static const char *const not_json[] = {
    "",
    "NaN",
    "01",
    "1.",
    "-",
    "1e",
    "+1",
    "'a'",
    "[1,]",
    "{\"a\":1,}",
    "{\"a\"}",
    "[1 2]",
    "tru",
    "nulll",
    "\"\t\"",
    "\"\\x\"",
    "\"\\u12\"",
    "\"\xc0\x80\"",
    "\"\xed\xa0\x80\"",
    "\"\xf4\x90\x80\x80\"",
    "\"open",
    "{} {}",
};

TEST_EACH(the_scan_refuses_what_is_not_json, not_json) {
    JsonMember member;
    ck_assert_ptr_nonnull(json_scan_value(span_of(not_json[_i]), &member));
}

TEST(the_scan_finds_each_members_bytes) {
    JsonScan scan = json_scan_object(SPAN(" {\"a\\\"\" : [1, [\"]\"] ,{}] ,\"b\":-1.50e+3} "));
    JsonMember member;
    ck_assert(json_scan_next(&scan, &member));
    ck_assert(span_equal(member.key, SPAN("a\\\"")) &&
              span_equal(member.value, SPAN("[1, [\"]\"] ,{}]")));
    ck_assert(member.items == 3 && member.depth == 2);
    ck_assert(json_scan_next(&scan, &member) && span_equal(member.value, SPAN("-1.50e+3")));
    ck_assert(!json_scan_next(&scan, &member) && !scan.error);
}

TEST(any_bytes_are_written_as_a_valid_string_and_ascii_reads_back) {
    Dice dice = {3};
    for (int round = 0; round < 5000; round++) {
        char bytes[40];
        bool is_ascii = round % 2;
        Span text = {bytes, (size_t)dice_below(&dice, sizeof bytes)};
        for (size_t i = 0; i < text.length; i++)
            bytes[i] = (char)dice_below(&dice, is_ascii ? 128 : 256);
        Buffer out = {0};
        json_write_string(&out, text);
        JsonMember member;
        REQUIRE(!json_scan_value(buffer_span(&out), &member), "round %d wrote invalid JSON", round);
        buffer_append(&out, (Span){"", 1});
        json_object *read = json_tokener_parse(out.memory);
        Span back = {json_object_get_string(read), (size_t)json_object_get_string_len(read)};
        REQUIRE(!is_ascii || span_equal(back, text), "round %d changed the text", round);
        json_object_put(read);
        buffer_free(&out);
    }
}

static void check_integer(int64_t value) {
    char expected[32];
    snprintf(expected, sizeof expected, "%lld", (long long)value);
    Buffer out = {0};
    json_write_integer(&out, value);
    REQUIRE(span_equal(buffer_span(&out), span_of(expected)), "%s was written wrongly", expected);
    buffer_free(&out);
}

TEST(integers_are_written_as_printf_would) {
    Dice dice = {5};
    for (int64_t i = 0; i <= 20000; i++) {
        check_integer(i);
        check_integer(i * 100000000);
        check_integer(-dice_magnitude(&dice, 63));
    }
    check_integer(INT64_MAX);
    check_integer(INT64_MIN);
}

/* CPython hashes bytes with SipHash-1-3: these are its results with PYTHONHASHSEED=0. */
TEST(siphash_agrees_with_another_implementation) {
    ck_assert_int_eq((int64_t)siphash((SipKey){{0}}, SPAN("tea")), INT64_C(8121214539181131091));
    ck_assert_int_eq((int64_t)siphash((SipKey){{0}}, SPAN("a name of 21 letters.")),
                     INT64_C(3177338039468807871));
}
