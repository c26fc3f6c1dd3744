#include "source/xlsx/workbook.h"

#include "base/file.h"
#include "source/csv/cells.h"
#include "source/xlsx/xml_part.h"

/* A link from one part of the workbook to another. */
typedef struct {
    Slice id, type, path;
} Relationship;

typedef struct {
    Slice name, id;
    bool is_hidden;
} SheetListing;

typedef struct {
    Workbook *workbook;
    ZipFile *zip;
    Slice folder; /* that relative targets start from, with its last slash */
    VECTOR(Relationship) relationships;
    VECTOR(SheetListing) sheets;
    Arena strings;
    Buffer text;
} Catalogue;

static Place place_of(const Catalogue *catalogue) {
    return (Place){.file = catalogue->zip->name};
}

static bool keep(Catalogue *catalogue, Slice *text) {
    const SourceRead *read = catalogue->zip->read;
    if (!(text->data = arena_copy(&catalogue->strings, *text)) || catalogue->text.failed)
        return FAIL_MEMORY(read->error);
    size_t held = catalogue->strings.used + catalogue->sheets.count * sizeof(SheetListing) +
                  catalogue->relationships.count * sizeof(Relationship);
    return held <= read->limits->of[LIMIT_HOLD] ||
           table_fail_limit(read, LIMIT_HOLD, "the list of sheets", place_of(catalogue));
}

/* Makes the name of the entry that a relationship's target stands for. */
static Slice resolve(Buffer *path, Slice folder, Slice target) {
    path->size = 0;
    if (!slice_starts(target, SLICE("/")))
        buffer_add(path, folder);
    while (target.size) {
        const char *slash = memchr(target.data, '/', target.size);
        Slice step = slash ? slice_between(target.data, slash + 1) : target;
        target = slice_from(target, step.size);
        if (slice_is(step, "../") && path->size) {
            const char *parent = memrchr(path->data, '/', path->size - 1);
            path->size = parent ? (size_t)(parent + 1 - path->data) : 0;
        } else if (!slice_is(step, "/") && !slice_is(step, "./") && !slice_is(step, "../")) {
            buffer_add(path, step);
        }
    }
    return buffer_slice(path);
}

static bool take_relationship(void *context, XmlPart *part) {
    Catalogue *catalogue = context;
    if (!xml_part_is_at(part, "Relationships", "Relationship"))
        return true;
    Relationship link = {
        xml_part_attribute(part, "Id"), xml_part_attribute(part, "Type"),
        resolve(&catalogue->text, catalogue->folder, xml_part_attribute(part, "Target"))};
    return keep(catalogue, &link.id) && keep(catalogue, &link.type) &&
           keep(catalogue, &link.path) &&
           (VECTOR_ADD(catalogue->relationships, link) || FAIL_MEMORY(part->zip->read->error));
}

/* Reads the relationships of the part at `path`, or of the whole workbook if that is "". */
static bool read_relationships(Catalogue *catalogue, const char *path) {
    Slice folder = catalogue->folder = path_folder(path);
    catalogue->relationships.count = catalogue->text.size = 0;
    buffer_format(&catalogue->text, "%.*s_rels/%s.rels", (int)folder.size, path,
                  path + folder.size);
    if (catalogue->text.failed)
        return FAIL_MEMORY(catalogue->zip->read->error);
    size_t entry = zip_file_find(catalogue->zip, buffer_slice(&catalogue->text));
    XmlPart part = {.start = take_relationship, .context = catalogue};
    return entry == NO_ENTRY || xml_part_read(&part, catalogue->zip, entry);
}

/* The entry that a relationship of this type leads to, or else the one with the usual name. */
static size_t find_part(const Catalogue *catalogue, const char *type, const char *usual) {
    FOR_EACH (link, catalogue->relationships)
        if (cell_ends_with(link->type, type))
            return zip_file_find(catalogue->zip, link->path);
    return zip_file_find(catalogue->zip, slice_of(usual));
}

static bool take_listing(void *context, XmlPart *part) {
    Catalogue *catalogue = context;
    if (xml_part_is_at(part, "workbook", "workbookPr"))
        catalogue->workbook->counts_from_1904 =
            slice_is_among(xml_part_attribute(part, "date1904"), "1 true ");
    if (xml_part_is_at(part, "workbook", "calcPr"))
        catalogue->workbook->asks_to_be_computed =
            slice_is_among(xml_part_attribute(part, "fullCalcOnLoad"), "1 true ");
    if (!xml_part_is_at(part, "sheets", "sheet"))
        return true;
    SheetListing sheet = {xml_part_attribute(part, "name"), xml_part_attribute(part, "id"),
                          slice_is_among(xml_part_attribute(part, "state"), "hidden veryHidden ")};
    return keep(catalogue, &sheet.name) && keep(catalogue, &sheet.id) &&
           (VECTOR_ADD(catalogue->sheets, sheet) || FAIL_MEMORY(part->zip->read->error));
}

static int compare_ids(const void *one, const void *other) {
    return slice_compare(((const Relationship *)one)->id, ((const Relationship *)other)->id);
}

/* The relationships must have been sorted. NULL if the sheet has none. */
static const Relationship *link_of(const Catalogue *catalogue, const SheetListing *sheet) {
    return bsearch(&(Relationship){.id = sheet->id}, catalogue->relationships.items,
                   catalogue->relationships.count, sizeof(Relationship), compare_ids);
}

static bool is_chart(const Relationship *link) {
    return link && cell_ends_with(link->type, "/chartsheet");
}

static const SheetListing *find_sheet(const Catalogue *catalogue, const char *wanted) {
    const SheetListing *alike = NULL;
    FOR_EACH (sheet, catalogue->sheets) {
        if (wanted ? slice_is(sheet->name, wanted)
                   : !sheet->is_hidden && !is_chart(link_of(catalogue, sheet)))
            return sheet;
        if (wanted && !alike && slice_equal_caseless(text_trim(sheet->name), slice_of(wanted)))
            alike = sheet;
    }
    return alike;
}

static bool fail_no_sheet(Catalogue *catalogue, const char *wanted) {
    Buffer *list = &catalogue->text;
    list->size = 0;
    FOR_EACH (sheet, catalogue->sheets)
        buffer_format(list, "%s'%s'%s", list->size ? ", " : "", sheet->name.data,
                      sheet->is_hidden ? " (hidden)" : "");
    Error *error = catalogue->zip->read->error;
    if (wanted)
        return FAIL_TABLE(error, place_of(catalogue),
                          "the workbook has no sheet '%s'; its sheets are %s", wanted,
                          buffer_text(list));
    return FAIL_TABLE(error, place_of(catalogue),
                      "the workbook has no visible sheet of cells; set sheet to one of %s",
                      buffer_text(list));
}

static bool choose_sheet(Catalogue *catalogue) {
    Workbook *workbook = catalogue->workbook;
    const SourceRead *read = catalogue->zip->read;
    qsort(catalogue->relationships.items, catalogue->relationships.count, sizeof(Relationship),
          compare_ids);
    const SheetListing *sheet = find_sheet(catalogue, read->spec->file.sheet.text);
    if (!sheet)
        return fail_no_sheet(catalogue, read->spec->file.sheet.text);
    if (!(workbook->name = zip_file_name_inside(catalogue->zip, sheet->name.data)))
        return FAIL_MEMORY(read->error);
    const Relationship *link = link_of(catalogue, sheet);
    Place place = {.file = workbook->name};
    if (is_chart(link))
        return FAIL_TABLE(read->error, place, "this sheet is a chart, and has no cells");
    workbook->sheet = link ? zip_file_find(catalogue->zip, link->path) : NO_ENTRY;
    return workbook->sheet != NO_ENTRY ||
           FAIL_TABLE(read->error, place, "the workbook is damaged: this sheet is not in the file");
}

static bool read_catalogue(Catalogue *catalogue) {
    ZipFile *zip = catalogue->zip;
    if (!read_relationships(catalogue, ""))
        return false;
    size_t entry = find_part(catalogue, "/officeDocument", "xl/workbook.xml");
    XmlPart part = {.start = take_listing, .context = catalogue};
    if (entry != NO_ENTRY && (!xml_part_read(&part, zip, entry) ||
                              !read_relationships(catalogue, zip->entries.items[entry].data)))
        return false;
    if (catalogue->sheets.count == 0 || catalogue->relationships.count == 0)
        return FAIL_TABLE(zip->read->error, place_of(catalogue),
                          "the table is an Office file that has no sheets, or is damaged");
    catalogue->workbook->strings = find_part(catalogue, "/sharedStrings", "xl/sharedStrings.xml");
    catalogue->workbook->styles = find_part(catalogue, "/styles", "xl/styles.xml");
    return choose_sheet(catalogue);
}

bool workbook_read(Workbook *workbook, ZipFile *zip) {
    *workbook = (Workbook){0};
    Catalogue catalogue = {.workbook = workbook, .zip = zip};
    bool done = read_catalogue(&catalogue);
    free(catalogue.relationships.items);
    free(catalogue.sheets.items);
    arena_free(&catalogue.strings);
    buffer_free(&catalogue.text);
    return done;
}
