/* The same libraries used plainly: libxml2's tree and XPath, libcsv, and one uthash node a row.
 * usage: dom TABLE.csv XPATH FILE... */
#include "rows.h"

#include <libxml/parser.h>
#include <libxml/xpath.h>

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
