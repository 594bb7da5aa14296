#include "base/suggest.h"

#include <ctype.h>
#include <sys/param.h>

#define LONGEST_WORD 32

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours, whatever the letter case. */
static size_t edit_distance(Span a, Span b) {
    unsigned char cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                best = cost[i - 1][j - 1] + !same_letter(a.bytes[i - 1], b.bytes[j - 1]);
                best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && same_letter(a.bytes[i - 1], b.bytes[j - 2]) &&
                same_letter(a.bytes[i - 2], b.bytes[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a.length][b.length];
}

void suggestion_offer(Suggestion *suggestion, const char *known) {
    Span word = span_of(known);
    if (word.length > LONGEST_WORD || suggestion->typed.length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(suggestion->typed, word);
    size_t tolerated = word.length > 5 ? 2 : 1;
    if (distance <= tolerated && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}
