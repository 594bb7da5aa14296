#include "base/slab.h"

#include <string.h>

#include "base/dice.h"
#include "support/suite.h"

typedef struct Cell {
    unsigned char *bytes;
    size_t size;
} Cell;

static void check_and_free(Cell *cell, unsigned char filling) {
    for (size_t i = 0; i < cell->size; i++)
        REQUIRE(cell->bytes[i] == filling, "a cell was overwritten");
    slab_free(cell->bytes);
    *cell = (Cell){0};
}

TEST(cells_keep_their_bytes_and_their_refs_through_reuse_and_trimming) {
    static Cell cells[20000];
    Dice dice = {7};
    for (int round = 0; round < 3; round++) {
        for (int step = 0; step < 60000; step++) {
            int index = dice_below(&dice, LENGTH_OF(cells));
            Cell *cell = &cells[index];
            if (cell->bytes) {
                check_and_free(cell, (unsigned char)index);
                continue;
            }
            cell->size = 8 + (size_t)dice_below(&dice, SLAB_LARGEST_CELL - 7);
            cell->bytes = slab_alloc(cell->size);
            REQUIRE(slab_ref(cell->bytes) && slab_at(slab_ref(cell->bytes)) == cell->bytes,
                    "a ref is wrong");
            memset(cell->bytes, index, cell->size);
        }
        for (int i = 0; i < LENGTH_OF(cells); i++)
            if (cells[i].bytes && i % 500)
                check_and_free(&cells[i], (unsigned char)i);
        while (slab_trim())
            continue;
    }
}
