/* Alone in its file, so that the linker takes it only for programs without a main of their own. */
#include "support/suite.h"

int main(void) {
    return suite_run();
}
