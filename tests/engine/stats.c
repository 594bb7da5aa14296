#include "engine/stats.h"

#include "support/suite.h"

TEST(percentiles_are_at_most_an_eighth_too_high) {
    static Lateness lateness;
    ck_assert_int_eq(lateness_percentile(&lateness, 500), 0);
    for (Micros late = 1; late <= 100000; late++)
        lateness_record(&lateness, late);
    for (unsigned per_mille = 1; per_mille <= 1000; per_mille++) {
        Micros exact = per_mille * 100;
        Micros reported = lateness_percentile(&lateness, per_mille);
        REQUIRE(reported >= exact && reported <= exact + exact / 8, "%u per mille is off",
                per_mille);
    }
    ck_assert_uint_eq(lateness_count_below(&lateness, 0), 0);
    ck_assert_uint_eq(lateness_count_below(&lateness, 10), 1023);
}
