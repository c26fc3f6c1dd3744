/* The same libraries used plainly: libxml2's tree and XPath, libcsv, and one uthash node a row.
 * usage: dom TABLE.csv XPATH FILE... */
#include <csv.h>
#include <libxml/parser.h>
#include <libxml/xpath.h>
#include <string.h>
#include <uthash.h>

typedef struct {
    char *cells[3];
    UT_hash_handle hh;
} Row;

static Row *table, *row;
static size_t column;

static void take_cell(void *text, size_t size, void *unused) {
    (void)unused;
    if (!row && !(row = calloc(1, sizeof *row)))
        abort();
    if (column < 3)
        row->cells[column] = strndup(size ? text : "", size);
    column++;
}

static void end_row(int byte, void *unused) {
    (void)byte, (void)unused;
    HASH_ADD_KEYPTR(hh, table, row->cells[0], strlen(row->cells[0]), row);
    row = NULL;
    column = 0;
}

static void load(FILE *file) {
    static char block[1 << 16];
    struct csv_parser parser;
    csv_init(&parser, 0);
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        csv_parse(&parser, block, size, take_cell, end_row, NULL);
    csv_fini(&parser, take_cell, end_row, NULL);
}

static void enrich(xmlNode *element) {
    char *key = (char *)xmlNodeGetContent(element);
    Row *found;
    HASH_FIND_STR(table, key, found);
    xmlFree(key);
    if (found) {
        xmlSetProp(element, BAD_CAST "name", BAD_CAST found->cells[1]);
        xmlSetProp(element, BAD_CAST "brand", BAD_CAST found->cells[2]);
    }
}

int main(int argc, char **argv) {
    FILE *file = argc > 3 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    load(file);
    fclose(file);
    xmlXPathCompExpr *query = xmlXPathCompile(BAD_CAST argv[2]);
    for (int i = 3; i < argc; i++) {
        xmlDoc *document = xmlReadFile(argv[i], NULL, XML_PARSE_COMPACT | XML_PARSE_NONET);
        if (!document)
            return 1;
        xmlXPathContext *context = xmlXPathNewContext(document);
        xmlXPathObject *hits = xmlXPathCompiledEval(query, context);
        for (int n = 0; hits->nodesetval && n < hits->nodesetval->nodeNr; n++)
            enrich(hits->nodesetval->nodeTab[n]);
        xmlDocDump(stdout, document);
        if (i + 1 < argc) {
            xmlXPathFreeObject(hits);
            xmlXPathFreeContext(context);
            xmlFreeDoc(document);
        }
    }
    return 0;
}
