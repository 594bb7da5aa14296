#include "base/treap.h"

#include <stddef.h>

/* Taken from the node's address: it needs no storage, and whoever chooses keys can't see it. */
static uint64_t priority(const TreapNode *node) {
    uint64_t bits = (uintptr_t)node * UINT64_C(0x9e3779b97f4a7c15);
    return (bits ^ (bits >> 32)) * UINT64_C(0xd6e8feb86659fd93);
}

static void replace(Treap *treap, const TreapNode *node, TreapNode *heir) {
    TreapNode *parent = node->parent;
    if (parent)
        parent->child[parent->child[1] == node] = heir;
    else
        treap->root = heir;
    if (heir)
        heir->parent = parent;
}

static void rotate_up(Treap *treap, TreapNode *node) {
    TreapNode *parent = node->parent;
    int side = parent->child[1] == node;
    TreapNode *inner = node->child[!side];
    replace(treap, parent, node);
    parent->child[side] = inner;
    if (inner)
        inner->parent = parent;
    node->child[!side] = parent;
    parent->parent = node;
}

void treap_insert(Treap *treap, TreapNode *node, int64_t key) {
    *node = (TreapNode){.key = key};
    TreapNode **place = &treap->root;
    while (*place) {
        node->parent = *place;
        place = &(*place)->child[(*place)->key <= key];
    }
    *place = node;
    while (node->parent && priority(node) > priority(node->parent))
        rotate_up(treap, node);
    if (!treap->first || key < treap->first->key)
        treap->first = node;
}

void treap_remove(Treap *treap, TreapNode *node) {
    if (treap->first == node)
        treap->first = treap_next(node);
    while (node->child[0] && node->child[1])
        rotate_up(treap, node->child[priority(node->child[1]) > priority(node->child[0])]);
    replace(treap, node, node->child[node->child[0] == NULL]);
}

TreapNode *treap_next(const TreapNode *node) {
    TreapNode *next = node->child[1];
    if (next) {
        while (next->child[0])
            next = next->child[0];
        return next;
    }
    while (node->parent && node->parent->child[1] == node)
        node = node->parent;
    return node->parent;
}

TreapNode *treap_lower_bound(const Treap *treap, int64_t key) {
    return key == INT64_MIN ? treap->first : treap_locate(treap, key - 1).after;
}
