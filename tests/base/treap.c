#include "base/treap.h"

#include <string.h>

#include "base/dice.h"
#include "support/suite.h"

enum {
    NODE_COUNT = 300
};

static const int seeds[] = {1, 2, 3, 4, 5};

typedef struct Model {
    TreapNode *sorted[NODE_COUNT];
    int count;
} Model;

static int model_position_after(const Model *model, int64_t key) {
    int position = 0;
    while (position < model->count && model->sorted[position]->key <= key)
        position++;
    return position;
}

static void model_insert(Model *model, TreapNode *node) {
    int position = model_position_after(model, node->key);
    for (int i = model->count++; i > position; i--)
        model->sorted[i] = model->sorted[i - 1];
    model->sorted[position] = node;
}

static bool model_remove(Model *model, const TreapNode *node) {
    int kept = 0;
    for (int i = 0; i < model->count; i++)
        if (model->sorted[i] != node)
            model->sorted[kept++] = model->sorted[i];
    bool was_there = kept < model->count;
    model->count = kept;
    return was_there;
}

static TreapNode *model_at(const Model *model, int position) {
    return position >= 0 && position < model->count ? model->sorted[position] : NULL;
}

static void compare(const Treap *treap, const Model *model, int64_t probe) {
    const TreapNode *node = treap->first;
    for (int i = 0; i < model->count; i++, node = treap_next(node))
        REQUIRE(node == model->sorted[i], "node %d is out of order", i);
    REQUIRE(!node, "there are too many nodes");
    int after = model_position_after(model, probe);
    TreapGap gap = treap_locate(treap, probe);
    REQUIRE(gap.before == model_at(model, after - 1) && gap.after == model_at(model, after),
            "wrong gap");
    REQUIRE(treap_lower_bound(treap, probe + 1) == model_at(model, after), "wrong lower bound");
}

TEST_EACH(a_treap_agrees_with_a_sorted_array, seeds) {
    static TreapNode nodes[NODE_COUNT];
    Dice dice = {(uint64_t)seeds[_i]};
    Treap treap = {0};
    Model model = {0};
    for (int step = 0; step < 5000; step++) {
        TreapNode *node = &nodes[dice_below(&dice, NODE_COUNT)];
        if (model_remove(&model, node)) {
            treap_remove(&treap, node);
        } else {
            treap_insert(&treap, node, dice_below(&dice, 100) - 50);
            model_insert(&model, node);
        }
        compare(&treap, &model, dice_below(&dice, 120) - 60);
    }
}

static int height(const TreapNode *node) {
    if (!node)
        return 0;
    int left = height(node->child[0]);
    int right = height(node->child[1]);
    return 1 + (left > right ? left : right);
}

TEST(rising_keys_leave_a_treap_shallow) {
    static TreapNode nodes[100000];
    Treap treap = {0};
    for (int i = 0; i < LENGTH_OF(nodes); i++)
        treap_insert(&treap, &nodes[i], i);
    ck_assert_int_lt(height(treap.root), 70);
}
