#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "calendar/common.h"
#include "calendar/tzif.h"

#define SUMMER time_of("2030-07-01")

static Span database_file(const char *name) {
    enum {
        ROOM = 1 << 16
    };
    FILE *file = fopen(text_format(DATABASE "/%s", name), "rb");
    REQUIRE(file, "cannot open the zone %s", name);
    char *bytes = suite_alloc(ROOM);
    Span content = {bytes, fread(bytes, 1, ROOM, file)};
    fclose(file);
    return content;
}

static void install_zone(const char *path, const char *source) {
    Span content = database_file(source);
    file_write(path, content.bytes, content.length);
}

/* Switches to an empty database, and returns the path that its zone "Town" would have. */
static const char *use_private_database(void) {
    const char *directory = temp_dir();
    setenv("TZDIR", directory, 1);
    return text_format("%s/Town", directory);
}

TEST(any_letter_case_finds_the_same_zone) {
    Zones *zones = test_zones();
    Problem problem;
    const Zone *zone = zones_find(zones, SPAN(" america/argentina/BUENOS_AIRES\n"), &problem);
    REQUIRE(zone, "%s", problem.text);
    ck_assert_str_eq(zone_name(zone), "America/Argentina/Buenos_Aires");
    ck_assert_ptr_eq(zones_find(zones, span_of(zone_name(zone)), &problem), zone);
    ck_assert_int_eq(zone_offset_at(zone, SUMMER), -3 * HOUR);
    ck_assert_str_eq(zone_name(zone_named("utc")), "UTC");
}

static const char *const NOT_ZONES[][2] = {
    {"Berlin", "did you mean \"Europe/Berlin\""},
    {"america/new york", "did you mean \"America/New_York\""},
    {"GMT+2", "such as"},
    {"", "unknown"},
    {"Mars/Olympus", "unknown time zone \"Mars/Olympus\""},
    {"Europe", "unknown"},
    {"Europe//Berlin", "unknown"},
    {"Europe/../UTC", "unknown"},
    {"./UTC", "unknown"},
    {":UTC", "unknown"},
    {DATABASE "/UTC", "unknown"},
    {"right/UTC", "unknown"},
    {"posix/UTC", "unknown"},
    {"localtime", "unknown"},
    {"posixrules", "unknown"},
    {"leapseconds", "unknown"},
    {"zone.tab", "unknown"},
    {"CET-1CEST", "unknown"},
    {"+02:00", "unknown"},
    {"UTC\033\xff", "unknown"},
};

TEST_EACH(only_zones_of_the_database_are_found, NOT_ZONES) {
    Problem problem;
    const char *name = NOT_ZONES[_i][0];
    assert_refused(zones_find(test_zones(), span_of(name), &problem), &problem, name,
                   NOT_ZONES[_i][1]);
}

TEST(a_name_is_not_cut_short) {
    Problem problem;
    ck_assert_ptr_null(zones_find(test_zones(), SPAN("UTC\0x"), &problem));
    ck_assert_ptr_null(zones_find(test_zones(), span_of(text_repeat("UTC/", 5000)), &problem));
}

static const struct {
    const char *tz;
    Micros summer_offset;
    bool missing;
} HOSTS[] = {
    {"Asia/Kolkata", 330 * MINUTE, false},
    {":Europe/London", HOUR, false},
    {DATABASE "/Asia/Tokyo", 9 * HOUR, false},
    {"", 0, false},
    {"AAA+3", -3 * HOUR, false},
    {"AAA5BBB", -4 * HOUR, false},
    {"AAA3BBB,0/0,J365/25", -2 * HOUR, false},
    {"Nowhere/Land", 0, true},
};

TEST_EACH(the_host_follows_tz, HOSTS) {
    setenv("TZ", HOSTS[_i].tz, 1);
    Zones *zones = test_zones();
    const Zone *host = zones_host(zones);
    ck_assert_int_eq(zone_offset_at(host, SUMMER), HOSTS[_i].summer_offset);
    ck_assert_int_eq(zone_is_missing(host), HOSTS[_i].missing);
    ck_assert_ptr_eq(zones_find_or_keep(zones, span_of(zone_name(host))), host);
}

TEST(a_reload_changes_zones_in_place) {
    const char *path = use_private_database();
    install_zone(path, "Europe/Berlin");
    setenv("TZ", path, 1);
    Zones *zones = test_zones();
    Problem problem;
    const Zone *town = zones_find(zones, SPAN("town"), &problem);
    install_zone(path, "Asia/Tokyo");
    ck_assert_int_eq(zone_offset_at(town, SUMMER), 2 * HOUR);
    zones_reload(zones);
    ck_assert_int_eq(zone_offset_at(town, SUMMER), 9 * HOUR);
    ck_assert_int_eq(zone_offset_at(zones_host(zones), SUMMER), 9 * HOUR);

    unlink(path);
    zones_reload(zones);
    ck_assert(zone_is_missing(town) && zone_has_rules(town));
    ck_assert_int_eq(zone_offset_at(town, SUMMER), 9 * HOUR);
    ck_assert_ptr_null(zones_find(zones, SPAN("Town"), &problem));
}

TEST(a_vanished_zone_is_kept_until_it_returns) {
    const char *path = use_private_database();
    Zones *zones = test_zones();
    const Zone *town = zones_find_or_keep(zones, SPAN("Town"));
    ck_assert(zone_is_missing(town) && !zone_has_rules(town));
    ck_assert_str_eq(zone_name(town), "Town");
    Problem problem;
    ck_assert_ptr_null(zones_find(zones, SPAN("Town"), &problem));

    install_zone(path, "Asia/Tokyo");
    zones_reload(zones);
    ck_assert(!zone_is_missing(town));
    ck_assert_int_eq(zone_offset_at(town, SUMMER), 9 * HOUR);
}

/* As on Debian 13, where only tzdata.zi still has the old names. */
static void use_database_with_a_link(void) {
    const char *path = use_private_database();
    install_zone(path, "America/New_York");
    const char *index = "# version 2030a\nZ Town -5 u E%sT\nL Town US/Eastern\nL Lost US/Nowhere\n";
    file_write(text_format("%s/tzdata.zi", getenv("TZDIR")), index, strlen(index));
}

TEST(an_old_name_is_found_through_its_link) {
    use_database_with_a_link();
    const Zone *stored = zones_find_or_keep(test_zones(), SPAN("US/Eastern"));
    ck_assert(!zone_is_missing(stored));
    ck_assert_int_eq(zone_offset_at(stored, SUMMER), -4 * HOUR);
    ck_assert_str_eq(zone_name(zone_named("us/eastern")), "US/Eastern");
    ck_assert_ptr_null(zones_find(test_zones(), SPAN("US/Nowhere"), &(Problem){0}));
    setenv("TZ", "US/Eastern", 1);
    ck_assert_int_eq(zone_offset_at(zones_host(test_zones()), SUMMER), -4 * HOUR);
}

TEST(a_zone_in_use_outlives_its_file_through_its_link) {
    use_database_with_a_link();
    ck_assert_int_eq(mkdir(text_format("%s/US", getenv("TZDIR")), 0700), 0);
    const char *path = text_format("%s/US/Eastern", getenv("TZDIR"));
    install_zone(path, "America/New_York");
    const Zone *zone = zone_named("US/Eastern");
    unlink(path);
    zones_reload(zone_database(zone));
    ck_assert(!zone_is_missing(zone));
}

TEST(the_first_use_of_a_preloaded_zone_needs_no_file) {
    use_database_with_a_link();
    const char *path = text_format("%s/Town", getenv("TZDIR"));
    Zones *zones = test_zones();
    zones_preload(zones);
    install_zone(path, "Asia/Tokyo");
    zones_reload(zones);
    unlink(path);
    const Zone *zone = zones_find(zones, SPAN("us/eastern"), &(Problem){0});
    ck_assert_ptr_nonnull(zone);
    ck_assert_int_eq(zone_offset_at(zone, SUMMER), 9 * HOUR);
}

TEST(a_lack_of_descriptors_is_not_remembered) {
    Zones *zones = test_zones();
    Problem problem;
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    const Zone *zone = zones_find(zones, SPAN("asia/tokyo"), &problem);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_refused(zone, &problem, "asia/tokyo", strerror(EMFILE));
    ck_assert_ptr_nonnull(zones_find(zones, SPAN("asia/tokyo"), &problem));
}

TEST(a_truncated_file_is_no_zone) {
    Span file = database_file("Europe/Berlin");
    for (size_t length = 0; length <= file.length; length++) {
        Offsets offsets = {0};
        int error = tzif_parse((Span){file.bytes, length}, &offsets);
        REQUIRE(error == (length < file.length ? EINVAL : 0), "wrong at %zu bytes", length);
        offsets_clear(&offsets);
    }
}

TEST(a_file_of_version_1_is_read) {
    static const char FILE_BYTES[] = "TZif\0...............\0\0\0\0\0\0\0\0\0\0\0\0"
                                     "\0\0\0\1\0\0\0\2\0\0\0\1" /* one change, two types */
                                     "\xff\xff\xff\xff\1"       /* to the second, at -1 s */
                                     "\0\0\0\0\0\0\0\0\x0e\x10\0\0";
    Offsets offsets = {0};
    ck_assert_int_eq(tzif_parse((Span){FILE_BYTES, sizeof FILE_BYTES}, &offsets), 0);
    ck_assert_int_eq(offsets_period_at(&offsets, 0).start, -SECOND);
    ck_assert_int_eq(offsets_period_at(&offsets, 0).offset, HOUR);
    offsets_clear(&offsets);
}
