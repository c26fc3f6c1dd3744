/* config/xmlenrich.xsd must say what the table of elements does. */
#include "config/index_type.h"
#include "config/source_type.h"
#include "support/job.h"

#include <libxml/xpath.h>
#include <libxml/xpathInternals.h>

static xmlDoc *schema;
static xmlXPathContext *context;

static void read_schema(void) {
    schema = xmlReadFile(PROJECT_FOLDER "/config/xmlenrich.xsd", NULL, 0);
    cr_assert_not_null(schema);
    context = xmlXPathNewContext(schema);
    xmlXPathRegisterNs(context, BAD_CAST "xs", BAD_CAST "http://www.w3.org/2001/XMLSchema");
}

static void free_schema(void) {
    xmlXPathFreeContext(context);
    xmlFreeDoc(schema);
}

/* `names` ends with NULL, and may be NULL. Their order does not count. */
static void expect_names(const char *xpath, const char *const *names) {
    xmlXPathObject *result = xmlXPathEval(BAD_CAST xpath, context);
    int found = xmlXPathNodeSetGetLength(result->nodesetval), count = 0;
    for (; names && names[count]; count++) {
        bool there = false;
        for (int i = 0; i < found; i++)
            there |= slice_is(slice_of_xml(result->nodesetval->nodeTab[i]->children->content),
                              names[count]);
        cr_expect(there, "%s lacks %s", xpath, names[count]);
    }
    cr_expect_eq(found, count, "%s has %d names, not %d", xpath, found, count);
    xmlXPathFreeObject(result);
}

typedef VECTOR(const char *) Names;

static void add_name(Names *names, const char *name) {
    FOR_EACH (known, *names)
        if (name && strcmp(*known, name) == 0)
            return;
    cr_assert(VECTOR_ADD(*names, name));
}

static void expect_rules(const ElementRule *rules, const Names *kinds, Names *elements) {
    char xpath[300];
    for (const ElementRule *rule = rules; rule->name; rule++) {
        add_name(elements, rule->name);
        snprintf(xpath, sizeof xpath,
                 "/*/*[@name='%s']//xs:attribute[not(ancestor::xs:element)]/@name", rule->name);
        expect_names(xpath, rule->attributes);
        snprintf(xpath, sizeof xpath, "/*/*[@name='%s' or @name='%sWord']//xs:enumeration/@value",
                 rule->name, rule->name);
        expect_names(xpath, strcmp(rule->name, "match") == 0 ? kinds->items : rule->words);
    }
}

Test(schema, it_has_every_element_attribute_and_word, .init = read_schema, .fini = free_schema) {
    Names kinds = {0}, elements = {0};
    for (size_t i = 0; match_kinds[i]; i++)
        add_name(&kinds, match_kinds[i]->word);
    add_name(&kinds, NULL);
    expect_rules(element_rules, &kinds, &elements);
    for (size_t i = 0; source_types[i]; i++)
        expect_rules(source_types[i]->elements, &kinds, &elements);
    add_name(&elements, NULL);
    expect_names("/*/xs:group//xs:element/@name", elements.items);
    free(kinds.items);
    free(elements.items);
}
