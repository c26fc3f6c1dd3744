#include "config/value_map.h"

#include "config/template.h"

bool value_map_read_column(Reading *reading, xmlNode *node, void *field) {
    LookupSpec *lookup = field;
    const char *const *names = WORDS("label", "default", "name", "template");
    ColumnSpec column = {0};
    Setting name, template;
    Setting *const settings[] = {&column.label, &column.fallback, &name, &template};
    if (!node_check_bare(reading, node, names) || !node_attributes(reading, node, names, settings))
        return false;
    if (column.label.text ? name.text || template.text : !name.text || !template.text)
        return FAIL_CONFIG(reading->error, name.place,
                           "<column> needs the attribute label, or else both name and template; "
                           "metadataMap renames a column that has a label");
    if (template.text) {
        column.label = name;
        column.template = template_read(reading, template, &lookup->labels);
        if (!column.template)
            return false;
        lookup->has_templates = true;
    }
    return VECTOR_ADD(lookup->columns, column) || FAIL_MEMORY(reading->error);
}

bool value_map_complete(LookupSpec *lookup, Error *error) {
    FOR_EACH (column, lookup->columns)
        if (!column->template && !spec_takes_all_columns(lookup) &&
            !VECTOR_ADD(lookup->labels, column->label))
            return FAIL_MEMORY(error);
    return true;
}
