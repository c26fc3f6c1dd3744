#include "source/xlsx/styles.h"

#include "base/text.h"
#include "source/xlsx/xml_part.h"

/* Excel's own bound is 255 characters. Each cell costs as much time as its format is long. */
enum { MAX_CODE_SIZE = 1024 };

static bool add_custom(CellStyles *styles, size_t id, Slice code) {
    CustomFormat custom = {.id = id};
    return number_format_parse(&custom.format,
                               text_whole_characters(slice_head(code, MAX_CODE_SIZE)),
                               &styles->strings) &&
           VECTOR_ADD(styles->custom, custom);
}

static bool take_element(void *context, XmlPart *part) {
    CellStyles *styles = context;
    const SourceRead *read = part->zip->read;
    bool is_style = xml_part_is_at(part, "cellXfs", "xf");
    if (!is_style && !xml_part_is_at(part, "numFmts", "numFmt"))
        return true;
    size_t id;
    if (!text_to_count(xml_part_attribute(part, "numFmtId"), &id))
        id = 0;
    if (is_style ? !VECTOR_ADD(styles->styles, (CellStyle){.format_id = id})
                 : !add_custom(styles, id, xml_part_attribute(part, "formatCode")))
        return FAIL_MEMORY(read->error);
    size_t held = styles->strings.used + styles->custom.count * sizeof(CustomFormat) +
                  styles->styles.count * sizeof(CellStyle);
    return held <= read->limits->of[LIMIT_HOLD] ||
           table_fail_limit(read, LIMIT_HOLD, "the list of styles",
                            (Place){.file = part->zip->name});
}

static int compare_ids(const void *left, const void *right) {
    size_t one = ((const CustomFormat *)left)->id, other = ((const CustomFormat *)right)->id;
    return (one > other) - (one < other);
}

bool cell_styles_read(CellStyles *styles, ZipFile *zip, size_t entry) {
    XmlPart part = {.start = take_element, .context = styles};
    if (!xml_part_read(&part, zip, entry))
        return false;
    size_t count = styles->custom.count;
    if (count)
        qsort(styles->custom.items, count, sizeof(CustomFormat), compare_ids);
    FOR_EACH (style, styles->styles) {
        const CustomFormat wanted = {.id = style->format_id};
        const CustomFormat *custom =
            count ? bsearch(&wanted, styles->custom.items, count, sizeof wanted, compare_ids)
                  : NULL;
        style->format = custom ? &custom->format : number_format_built_in(style->format_id);
    }
    return true;
}

const NumberFormat *cell_styles_format(const CellStyles *styles, size_t style) {
    if (style < styles->styles.count)
        return styles->styles.items[style].format;
    return style == 0 ? number_format_built_in(0) : NULL;
}

void cell_styles_free(CellStyles *styles) {
    free(styles->custom.items);
    free(styles->styles.items);
    arena_free(&styles->strings);
}
