/* Fuzzes the loading of CSV. An input is two bytes that choose from `dialects` and `keys`, and then
 * a table. A table that loads must give a well-formed document. */
#include "fuzz_support.h"

#include <stdio.h>

static const char *const dialects[] = {
    "",
    "<hasColumnLabels>true</hasColumnLabels>",
    "<separator>§</separator><quote>'</quote><skipRows>1</skipRows>",
    "<encoding>windows-1252</encoding><quote>none</quote><trim>false</trim>",
    "<escape>backslash</escape><comment>//</comment><hasColumnLabels>true</hasColumnLabels>",
    "<escape>^</escape><separator>§</separator><comment>none</comment>"};

static const char *const keys[] = {
    "<onMultiple>all</onMultiple><writeAs>children</writeAs>",
    "<keyColumn type='number'/><onMultiple>fail</onMultiple>",
    "<keyColumn type='date'/>",
    "<keyColumn type='number' locale='de'/>",
    "<keyColumn type='date' format='dd.MM.yyyy'/>",
    "<keyColumn tablePattern='\\w+'/><ignoreCase>true</ignoreCase>",
    "<match>fuzzy</match><removeDiacriticalMarks>true</removeDiacriticalMarks>",
    "<match>prefix</match>",
    "<match>domain</match>",
    "<match>cidr</match>",
    "<rangeKey start='column1' end='column2'/><onMultiple>all</onMultiple>",
    "<rangeKey start='column1' end='column2' type='date'/>",
    "<rangeKey start='column1' end='column2' type='text' locale='sv'/>"};

static const char document[] =
    "<d><k>7</k><k>-1.5e3</k><k>2024-02-29T12:00:00+01:00</k>"
    "<k>29.02.2024</k><k>http://a.example.org/</k><k>::ffff:192.0.2.1</k></d>";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    char config[500];
    snprintf(config, sizeof config,
             "<component><fileName>%s</fileName>%s%s<targetElement>//k</targetElement></component>",
             file_holding((Slice){(const char *)data + 2, size - 2}),
             dialects[data[0] % COUNT_OF(dialects)], keys[data[1] % COUNT_OF(keys)]);
    xmlenrich_stage *stage = open_stage(config, (const char *[]){"limit", "cell=300", NULL});
    Buffer out = {0};
    if (stage && enrich_in_pieces(stage, slice_of(document), SIZE_MAX, &out))
        require(is_well_formed(buffer_slice(&out)), "the output is well-formed");
    buffer_free(&out);
    xmlenrich_close(stage);
    return 0;
}
