#include "base/convert.h"
#include "support/job.h"

static void encode(const char *encoding, const char *declared, const char *body, Buffer *out) {
    Buffer text = {0};
    buffer_format(&text, "%s<?xml version='1.0' encoding='%s'?>%s",
                  strcmp(encoding, declared) ? "\xEF\xBB\xBF" : "", declared, body);
    Conversion conversion;
    cr_assert(conversion_open(&conversion, "UTF-8", encoding));
    cr_assert(conversion_run(&conversion, buffer_slice(&text), true, out));
    conversion_close(&conversion);
    buffer_free(&text);
}

Test(encoding, documents_keep_their_encoding) {
    static const char *const cases[][4] = {
        {"UTF-16LE", "UTF-16", "<k>é</k>", "<k n=\"日é\">é</k>"},
        {"UTF-16BE", "UTF-16BE", "<k>é</k>", "<k n=\"日é\">é</k>"},
        {"UTF-32LE", "UTF-32", "<k>é</k>", "<k n=\"日é\">é</k>"},
        {"windows-1252", "windows-1252", "<k a='€'>é</k>", "<k n=\"&#26085;é\" a='€'>é</k>"},
        {"US-ASCII", "US-ASCII", "<k>&#233;</k>", "<k n=\"&#26085;&#233;\">&#233;</k>"},
        {"IBM037", "IBM037", "<k>é</k>", "<k n=\"&#26085;é\">é</k>"},
        {"Shift_JIS", "Shift_JIS", "<k>表</k>", "<k n=\"日&#233;\">表</k>"},
        {"ISO-2022-JP", "ISO-2022-JP", "<k>表</k>", "<k n=\"日&#233;\">表</k>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer in = {0}, out = {0};
        encode(cases[i][0], cases[i][1], cases[i][2], &in);
        encode(cases[i][0], cases[i][1], cases[i][3], &out);
        JobSpec spec = {.table = "id,n\né,日é\n表,日é\n"};
        expect_output(spec, buffer_slice(&in), buffer_slice(&out));
        spec.options[0] = "input-encoding";
        spec.options[1] = cases[i][1];
        expect_output(spec, buffer_slice(&in), buffer_slice(&out));
        buffer_free(&in);
        buffer_free(&out);
    }
}

Test(encoding, a_name_cannot_be_escaped) {
    expect_rejection((JobSpec){.table = "id,名\n7,a\n"},
                     SLICE("<?xml version='1.0' encoding='ISO-8859-1'?><k>7</k>"), 1,
                     "metadataMap");
}

Test(encoding, a_vendors_extra_characters_become_references) {
    expect_output(
        (JobSpec){.table = "id,n\n7,①～\n"},
        SLICE("<?xml version='1.0' encoding='Shift_JIS'?><k>7</k>"),
        SLICE("<?xml version='1.0' encoding='Shift_JIS'?><k n=\"&#9312;&#65374;\">7</k>"));
}
