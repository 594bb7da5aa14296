#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    fuzz((Span){(const char *)bytes, length});
    return 0;
}

void expect_explained(const Problem *problem) {
    size_t length = strlen(problem->text);
    EXPECT(length > 0 && length < sizeof problem->text - 1);
    for (size_t i = 0; i < length; i++)
        EXPECT(problem->text[i] >= ' ' && problem->text[i] <= '~');
}

Span padded(Span text) {
    static char *copy;
    free(copy);
    copy = malloc(text.length + sizeof " \r\n");
    EXPECT(copy);
    copy[0] = ' ';
    memcpy(mempcpy(copy + 1, text.bytes, text.length), "\r\n", sizeof "\r\n");
    return (Span){copy, text.length + 3};
}

uint64_t number_from(Span input) {
    uint64_t number = 0;
    for (size_t i = 0; i < input.length; i++)
        number = (number + (uint8_t)input.bytes[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return number ^ number >> 32;
}
