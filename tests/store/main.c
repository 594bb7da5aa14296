/* The store's child is whatever program opened the store, so this one must be able to play it. */
#include "store/store.h"
#include "support/suite.h"

int main(int argc, char **argv) {
    store_run_if_child(argc, argv);
    return suite_run();
}
