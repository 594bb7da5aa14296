#include "base/table.h"

#include "base/dice.h"
#include "support/suite.h"

enum {
    ENTRY_COUNT = 20000
};

/* Spread out; with many equal; all at the top of the range; and all at the bottom. */
static const struct {
    uint32_t keep;
    uint32_t set;
    int count;
} spreads[] = {
    {UINT32_MAX, 0, ENTRY_COUNT},
    {0xfff00000, 0, ENTRY_COUNT},
    {0x00000ffe, 0xfffff000, 3000},
    {0x00000fff, 0, 3000},
};

static bool contains(const Table *table, uint32_t hash, Ref ref) {
    for (const TableEntry *entry = table_seek(table, hash); entry->hash == hash; entry++)
        if (entry->ref == ref)
            return true;
    return false;
}

static size_t count_by_walking(const Table *table) {
    size_t count = 0;
    for (const TableEntry *entry = table_lower_bound(table, 0); entry;) {
        uint32_t hash = entry->hash;
        for (; entry->hash == hash; entry++)
            count++;
        entry = table_lower_bound(table, hash + 1);
    }
    return count;
}

TEST_EACH(a_table_holds_what_was_put_in_however_hashes_fall, spreads) {
    static uint32_t hashes[ENTRY_COUNT];
    static bool is_in[ENTRY_COUNT];
    int count = spreads[_i].count;
    Dice dice = {(uint64_t)_i};
    Budget budget = {0};
    Table table = {.budget = &budget};
    for (int i = 0; i < count; i++)
        hashes[i] = (table_hash(dice_bits(&dice)) & spreads[_i].keep) | spreads[_i].set;
    static const int percent_present[] = {90, 30, 100, 2, 60, 0};
    for (int phase = 0; phase < LENGTH_OF(percent_present); phase++) {
        size_t expected = 0;
        for (int i = 0; i < count; i++) {
            bool wanted = dice_below(&dice, 100) < percent_present[phase];
            if (wanted && !is_in[i])
                REQUIRE(table_insert(&table, hashes[i], (Ref)i), "no memory");
            if (!wanted)
                table_remove(&table, hashes[i], (Ref)i);
            is_in[i] = wanted;
            expected += wanted;
        }
        for (int i = 0; i < count; i++)
            REQUIRE(contains(&table, hashes[i], (Ref)i) == is_in[i],
                    "entry %d is wrong in phase %d", i, phase);
        ck_assert_uint_eq(table.count, expected);
        ck_assert_uint_eq(count_by_walking(&table), expected);
    }
    ck_assert_uint_eq(budget.used, 0);
}
