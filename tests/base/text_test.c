#include "base/text.h"
#include "support/job.h"

#include <unicode/unorm2.h>

/* Marks of several classes, some that decompose or compose, and one beyond 16 bits. */
static const int32_t marks[] = {0x301, 0x316, 0x323, 0x334, 0x340,  0x344,  0x345,
                                0xF71, 0xF72, 0xF73, 0xF81, 0x3099, 0x1D165};
static const int32_t letters[] = {'a', 0x1ED9, 0x1F82, 0x304B, 0x1D15F};

Test(text, long_runs_of_marks_are_normalised_as_icu_does) {
    unsigned short seed[3] = {1, 2, 3};
    Buffer text = {0}, units = {0}, expected = {0}, found = {0};
    for (size_t round = 0; round < 500; round++) {
        text.size = expected.size = found.size = 0;
        for (size_t i = 0; i < round; i++) {
            size_t pick = (size_t)nrand48(seed);
            text_add_character(&text, nrand48(seed) % 40 ? marks[pick % COUNT_OF(marks)]
                                                         : letters[pick % COUNT_OF(letters)]);
        }
        UChar composed[4000];
        UErrorCode status = U_ZERO_ERROR;
        int32_t count = text_to_utf16(&units, buffer_slice(&text));
        count = unorm2_normalize(unorm2_getNFCInstance(&status), (const void *)units.data, count,
                                 composed, COUNT_OF(composed), &status);
        cr_assert(U_SUCCESS(status) && text_add_utf16(&expected, composed, (size_t)count));
        text_add_normalised(&found, buffer_slice(&text), FORM_NFC);
        cr_assert(slice_equal(buffer_slice(&found), buffer_slice(&expected)), "round %zu", round);
    }
    buffer_free(&text);
    buffer_free(&units);
    buffer_free(&expected);
    buffer_free(&found);
}
