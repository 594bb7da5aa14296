/*
 * An intrusive sorted multiset: a search tree by key, and a heap by a pseudo-random priority, which
 * keeps its expected depth logarithmic whatever the keys are.
 *
 * Equal keys stay in order of insertion. Nothing here allocates. A node's key may be changed in
 * place as long as its order among its neighbours holds. All zeros is an empty treap.
 */
#pragma once

#include <stdint.h>

typedef struct TreapNode {
    int64_t key;
    struct TreapNode *child[2];
    struct TreapNode *parent;
} TreapNode;

typedef struct Treap {
    TreapNode *root;
    TreapNode *first;
} Treap;

typedef struct TreapGap {
    TreapNode *before; /* the last node whose key is at most the one sought */
    TreapNode *after;  /* the node that follows it */
} TreapGap;

void treap_insert(Treap *treap, TreapNode *node, int64_t key);
void treap_remove(Treap *treap, TreapNode *node);
TreapNode *treap_next(const TreapNode *node);

/* The first node whose key is at least `key`. */
TreapNode *treap_lower_bound(const Treap *treap, int64_t key);

static inline TreapGap treap_locate(const Treap *treap, int64_t key) {
    TreapNode *sides[2] = {0};
    for (TreapNode *node = treap->root; node;) {
        int right = node->key <= key;
        sides[right] = node;
        node = node->child[right];
    }
    return (TreapGap){sides[1], sides[0]};
}
