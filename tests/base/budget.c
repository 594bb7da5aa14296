#include "base/budget.h"

#include <string.h>
#include <unistd.h>

#include "base/budget_buffer.h"
#include "base/dice.h"
#include "support/support.h"

typedef struct Object {
    unsigned char *bytes;
    size_t size;
} Object;

static void make(Budget *budget, Object *object, size_t size, int filling) {
    *object = (Object){budget_alloc(budget, size), size};
    REQUIRE(object->bytes, "no memory");
    memset(object->bytes, filling, size);
    REQUIRE(size > SLAB_LARGEST_CELL ||
                (slab_ref(object->bytes) && slab_at(slab_ref(object->bytes)) == object->bytes),
            "a ref is wrong");
}

static void check_and_free(Budget *budget, Object *object, int filling) {
    REQUIRE(object->bytes[0] == (unsigned char)filling &&
                memcmp(object->bytes, object->bytes + 1, object->size - 1) == 0,
            "an object was overwritten");
    budget_free(budget, object->bytes, object->size);
    *object = (Object){0};
}

static void trim_all(void) {
    while (slab_trim())
        continue;
    ck_assert_uint_eq(slab_idle_bytes(), 0);
}

TEST(objects_keep_their_bytes_and_refs_through_reuse_and_trimming) {
    static Object objects[10000];
    static Budget all, budgets[2] = {{.parent = &all}, {.parent = &all}};
    Dice dice = {7};
    for (int round = 0; round < 3; round++) {
        size_t cost = 0;
        for (int step = 0; step < 30000; step++) {
            int i = dice_below(&dice, LENGTH_OF(objects));
            int bits = dice_one_in(&dice, 50) ? 21 : 14;
            if (objects[i].bytes)
                check_and_free(&budgets[i % 2], &objects[i], i);
            else
                make(&budgets[i % 2], &objects[i], 1 + (size_t)dice_magnitude(&dice, bits), i);
        }
        for (int i = 0; i < LENGTH_OF(objects); i++) {
            if (objects[i].bytes && (i % 101 || round == 2))
                check_and_free(&budgets[i % 2], &objects[i], i);
            cost += objects[i].bytes ? budget_cost(objects[i].size) : 0;
        }
        ck_assert_uint_eq(all.used, cost);
        trim_all();
    }
    ck_assert_uint_eq(all.waste, 0);
}

TEST(holes_left_by_one_size_serve_another) {
    static Object objects[50000];
    static Budget budget;
    for (int i = 0; i < LENGTH_OF(objects); i++)
        make(&budget, &objects[i], 40, i);
    size_t held = budget.used + budget.waste;
    for (int i = 0; i < LENGTH_OF(objects); i++)
        if (i % 50)
            check_and_free(&budget, &objects[i], i);
    while (budget.used < held * 3 / 4)
        make(&budget, &(Object){0}, 300, 0);
    ck_assert_uint_le(budget.used + budget.waste, held);
}

/* A sanitizer's own tables are resident too. */
#ifndef __SANITIZE_ADDRESS__
static long resident_bytes(void) {
    return process_status_field(getpid(), "RssAnon") * 1024;
}

TEST(what_is_resident_is_counted_as_used_waste_or_idle) {
    static const size_t sizes[] = {200, 9000, 70000, 1000, 2100};
    static Object objects[100000];
    static Budget budget;
    memset(objects, 0, sizeof objects);
    long before = resident_bytes(), margin = 1 << 20;
    size_t peak = 0;
    for (int round = 0; round < LENGTH_OF(sizes); round++) {
        int count = (int)((16 << 20) / sizes[round]);
        for (int i = 0; i < count; i++)
            make(&budget, &objects[i], sizes[round], i);
        peak = budget.used + budget.waste > peak ? budget.used + budget.waste : peak;
        ck_assert_int_le(resident_bytes() - before, (long)(peak + SLAB_MOST_IDLE) + margin);
        for (int i = 0; i < count; i++)
            if (i % 100)
                check_and_free(&budget, &objects[i], i);
    }
    trim_all();
    ck_assert_int_le(resident_bytes() - before, (long)(budget.used + budget.waste) + margin);
}
#endif

TEST(a_buffer_that_is_put_aside_keeps_its_bytes_and_is_charged_for_them) {
    static Budget budget;
    Buffer buffers[9], models[LENGTH_OF(buffers)] = {0};
    static char bytes[1 << 20];
    Dice dice = {3};
    for (int i = 0; i < LENGTH_OF(bytes); i++)
        bytes[i] = (char)dice_bits(&dice);
    for (int i = 0; i < LENGTH_OF(buffers); i++)
        buffers[i] = budget_buffer(&budget);
    for (int step = 0; step < 3000; step++) {
        int i = dice_below(&dice, LENGTH_OF(buffers));
        Span added = {bytes + step, (size_t)dice_magnitude(&dice, 19)};
        size_t length = buffer_length(&models[i]) + added.length;
        size_t taken = dice_one_in(&dice, 3) ? length : (size_t)dice_below(&dice, (int)length + 1);
        for (Buffer *buffer = &buffers[i]; buffer;
             buffer = buffer == &buffers[i] ? &models[i] : NULL) {
            buffer_append(buffer, added);
            buffer_consume(buffer, taken);
        }
        if (dice_one_in(&dice, 2))
            budget_buffer_put_aside(&buffers[i]);
        REQUIRE(span_equal(buffer_span(&buffers[i]), buffer_span(&models[i])), "step %d", step);
    }
    size_t cost = 0;
    for (int i = 0; i < LENGTH_OF(buffers); i++) {
        budget_buffer_put_aside(&buffers[i]);
        cost += budget_cost(buffers[i].capacity);
    }
    ck_assert_uint_eq(budget.used, cost);
    for (int i = 0; i < LENGTH_OF(buffers); i++) {
        buffer_free(&buffers[i]);
        buffer_free(&models[i]);
    }
    ck_assert_uint_eq(budget.used + budget.waste, 0);
}
