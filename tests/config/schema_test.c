/* config/xmlenrich.xsd must say what the table of elements does. */
#include "config/element_table.h"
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

Test(schema, it_has_every_element_attribute_and_word, .init = read_schema, .fini = free_schema) {
    const char *elements[MAX_ELEMENTS] = {0};
    char xpath[300];
    for (const ElementRule *rule = element_rules; rule->name; rule++) {
        elements[rule - element_rules] = rule->name;
        snprintf(xpath, sizeof xpath,
                 "/*/*[@name='%s']//xs:attribute[not(ancestor::xs:element)]/@name", rule->name);
        expect_names(xpath, rule->attributes);
        snprintf(xpath, sizeof xpath, "/*/*[@name='%s' or @name='%sWord']//xs:enumeration/@value",
                 rule->name, rule->name);
        expect_names(xpath, rule->words);
    }
    expect_names("/*/xs:group//xs:element/@name", elements);
}
