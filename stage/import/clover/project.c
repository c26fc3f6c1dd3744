#include "import/clover/project.h"

#include "base/text.h"
#include "import/clover/properties.h"
#include "import/job_files.h"

enum {
    MAX_PARAMETER_DEPTH = 32,
    MAX_REFERENCES = 100000,
    MAX_VALUE_SIZE = 64 << 20,
    MAX_FOLDERS_UP = 4
};

#define WORKSPACE "workspace.prm"

typedef struct {
    const Project *project;
    Place place;
    Buffer *out;
    size_t references;
} Expansion;

/* The brace that closes the ${ at `open`, in whose name there may be others; or NULL. */
static const char *find_close(const char *open) {
    size_t depth = 0;
    for (const char *at = open; *at; at++) {
        depth += starts(at, "${");
        if (*at == '}' && --depth == 0)
            return at;
    }
    return NULL;
}

static void add_expanded(Expansion *expansion, const char *text, size_t depth);

static const char *expand_name(Expansion *expansion, Slice name, size_t depth) {
    ImportContext *import = expansion->project->import;
    const char *text = import_copy(import, name);
    if (!strstr(text, "${"))
        return text;
    Buffer *outer = expansion->out;
    expansion->out = import_buffer(import);
    add_expanded(expansion, text, depth + 1);
    text = import_text(import, expansion->out);
    expansion->out = outer;
    return text;
}

static void add_expanded(Expansion *expansion, const char *text, size_t depth) {
    const Project *project = expansion->project;
    for (const char *open, *close; (open = strstr(text, "${")) && (close = find_close(open));
         text = close + 1) {
        Slice name = slice_between(open + 2, close);
        if (depth == MAX_PARAMETER_DEPTH || ++expansion->references > MAX_REFERENCES ||
            expansion->out->size > MAX_VALUE_SIZE)
            REFUSE(project->import, expansion->place,
                   "the parameter ${%.*s} refers to itself, or grows without end", SHOWN(name));
        name = slice_of(expand_name(expansion, name, depth));
        const char *given = pairs_find(&project->import->options->properties, name);
        const char *value = given ? given : pairs_find(&project->parameters, name);
        if (!value && slice_is(name, "PROJECT"))
            value = ".";
        buffer_add(expansion->out, slice_between(text, open));
        if (value)
            add_expanded(expansion, value, depth + 1);
        else
            buffer_format(expansion->out, "${%s}", name.data);
    }
    buffer_add_text(expansion->out, text);
}

const char *project_expand(const Project *project, const char *text, Place place) {
    if (!strstr(text, "${"))
        return text;
    Expansion expansion = {project, place, .out = import_buffer(project->import)};
    add_expanded(&expansion, text, 0);
    return import_text(project->import, expansion.out);
}

const char *project_get(const Project *project, const ProjectSettings *settings, const char *name) {
    const char *value = pairs_find(&settings->values, slice_of(name));
    value = value ? project_expand(project, value, settings->place) : NULL;
    return filled(value) ? value : NULL;
}

const char *project_known(const Project *project, const ProjectSettings *settings,
                          const char *name) {
    const char *value = project_get(project, settings, name);
    if (value && strstr(value, "${"))
        REFUSE(project->import, settings->place,
               "%s is '%s', whose parameter has no value; import with -D NAME=VALUE", name, value);
    return value;
}

const char *project_require(const Project *project, const ProjectSettings *settings,
                            const char *name) {
    const char *value = project_get(project, settings, name);
    if (!value)
        REFUSE(project->import, settings->place, "the lookup has no %s; is the file cut short?",
               name);
    return value;
}

bool project_is_set(const Project *project, const ProjectSettings *settings, const char *name) {
    const char *word = project_known(project, settings, name);
    if (is_one_of(word, "tr tru"))
        REFUSE(project->import, settings->place, "%s is '%s'; is the file cut short?", name, word);
    return is_one_of(word, "true yes t y 1");
}

Names project_list(const Project *project, const ProjectSettings *settings, const char *name) {
    return import_split(project->import, project_known(project, settings, name), ";|:");
}

static xmlNode *find_in(ImportContext *import, xmlNode *parent, const char *name, const char *id) {
    FOR_CHILDREN (node, parent) {
        if (node_is(node, name) && same(xml_attribute(import, node, "id"), id))
            return node;
        xmlNode *grouped = node_is(node, "MetadataGroup") ? find_in(import, node, name, id) : NULL;
        if (grouped)
            return grouped;
    }
    return NULL;
}

xmlNode *project_find(const Project *project, const char *name, const char *id) {
    return find_in(project->import, project->global, name, id);
}

const char *project_path(const Project *project, const char *url) {
    url = import_replace(project->import, url, "\\", "/");
    while (starts(url, "./"))
        url += 1 + strspn(url + 1, "/");
    if (starts(url, "file:"))
        return url + strlen(starts(url, "file://") ? "file://" : "file:");
    if (starts(url, "gzip:(") && strchr(url, ')'))
        return project_path(
            project,
            import_copy(project->import, slice_between(url + strlen("gzip:("), strrchr(url, ')'))));
    bool relative = *url != '/' && !starts(url, "${") && !strchr(url, ':');
    return relative ? import_format(project->import, "%s%s", project->root, url) : url;
}

Slice project_read(const Project *project, const char *url, Place from, const char **path) {
    ImportContext *import = project->import;
    *path = files_beside_job(import, project_path(project, url));
    if (!files_exists(*path))
        REFUSE(import, from, "the linked file %s is not there%s", *path,
               strstr(url, "${") ? "; give its parameter a value with -D NAME=VALUE" : "");
    return files_load(import, *path, "the linked file");
}

ProjectSettings project_settings(const Project *project, xmlNode *node, const char *link) {
    ImportContext *import = project->import;
    ProjectSettings settings = {.place = xml_place(node)};
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
        const char *name = (const char *)attribute->name;
        ADD(import, settings.values, (Pair){name, .value = xml_attribute(import, node, name)});
    }
    FOR_NAMED (child, node, "attr")
        ADD(import, settings.values,
            (Pair){or_else(xml_attribute(import, child, "name"), ""),
                   .value = xml_text(import, child, "")});
    const char *url = link ? project_get(project, &settings, link) : NULL, *path;
    if (!url)
        return settings;
    Slice bytes = project_read(project, url, settings.place, &path);
    ProjectSettings linked = {
        properties_parse(import, files_decode(import, bytes, "ISO-8859-1", path), path),
        {path, 1, 0}};
    FOR_EACH (own, settings.values)
        ADD(import, linked.values, *own);
    return linked;
}

xmlNode *project_record(const Project *project, const char *reference, Place from) {
    xmlNode *metadata = project_find(project, "Metadata", reference);
    if (metadata) {
        ProjectSettings settings = project_settings(project, metadata, NULL);
        from = settings.place;
        if (!(reference = project_get(project, &settings, "fileURL")))
            return xml_find(metadata, "Record");
    }
    if (!reference)
        return NULL;
    const char *path;
    Slice bytes = project_read(project, reference, from, &path);
    xmlNode *root = files_is_xml(bytes) ? files_parse(project->import, bytes, path) : NULL;
    if (!root || !node_is(root, "Record"))
        REFUSE(project->import, ((Place){path, 1, 0}), "this is not metadata: it has no <Record>");
    return root;
}

/* The first definition of a name holds, whether it is the graph's own or a file's. A parameter
 * that CTL computes has a NULL value. */
static void add_parameter(Project *project, Pair parameter, bool secure) {
    if (pairs_find(&project->parameters, slice_of(parameter.name)) ||
        names_have(project->withheld, parameter.name))
        return;
    secure |= parameter.value && starts(parameter.value, "enc#");
    if (secure)
        ADD(project->import, project->job->secrets, parameter.name);
    if (secure || !parameter.value)
        ADD(project->import, project->withheld, parameter.name);
    else
        ADD(project->import, project->parameters, parameter);
}

static void read_parameter(Project *project, const ProjectSettings *settings) {
    Pair parameter = {pairs_find(&settings->values, SLICE("name")),
                      .value = or_else(pairs_find(&settings->values, SLICE("value")), "")};
    if (pairs_find(&settings->values, SLICE("dynamicValue")) ||
        (!*parameter.value && project_is_set(project, settings, "required")))
        parameter.value = NULL;
    if (parameter.name)
        add_parameter(project, parameter, project_is_set(project, settings, "secure"));
}

static void read_parameters(Project *project, xmlNode *parent, bool last_try);

static void read_parameter_file(Project *project, const char *path, bool last_try) {
    ImportContext *import = project->import;
    if (names_have(project->files, path))
        return;
    ADD(import, project->files, path);
    Slice bytes = files_load(import, path, "the parameters");
    if (files_is_xml(bytes)) {
        read_parameters(project, files_parse(import, bytes, path), last_try);
        return;
    }
    Pairs pairs = properties_parse(import, files_decode(import, bytes, "ISO-8859-1", path), path);
    /* In a properties file, the last definition of a name holds. */
    for (size_t i = pairs.count; i-- > 0;)
        add_parameter(project, pairs.items[i], false);
}

static void read_parameters(Project *project, xmlNode *parent, bool last_try) {
    FOR_CHILDREN (node, parent) {
        if (node_is(node, "GraphParameters"))
            read_parameters(project, node, last_try);
        if (!is_one_of(node_name(node), "GraphParameter GraphParameterFile Property"))
            continue;
        ProjectSettings settings = project_settings(project, node, NULL);
        const char *url = project_get(project, &settings, "fileURL");
        const char *path =
            url ? files_beside_job(project->import, project_path(project, url)) : NULL;
        if (!path)
            read_parameter(project, &settings);
        else if (files_exists(path))
            read_parameter_file(project, path, last_try);
        else if (last_try)
            NOTE(project->import, settings.place,
                 "the parameters in %s are not there; give those that are needed with -D", path);
    }
}

/* Graphs and shared tables lie in folders below the project's, which has the workspace file. */
static const char *find_root(ImportContext *import) {
    const char *root = "";
    for (size_t i = 0; i <= MAX_FOLDERS_UP; i++, root = import_format(import, "../%s", root))
        if (files_exists(files_beside_job(import, import_format(import, "%s" WORKSPACE, root))))
            return root;
    return NULL;
}

static const char *default_charset(const char *version) {
    char *end;
    long major = strtol(version, &end, 10);
    bool old =
        end > version && (major < 4 || (major == 4 && *end && strtol(end + 1, NULL, 10) < 4));
    return old ? "ISO-8859-1" : "UTF-8";
}

Project project_open(Job *job, xmlNode *graph) {
    ImportContext *import = job->import;
    const char *root = find_root(import);
    const char *version = or_else(xml_attribute(import, graph, "guiVersion"), "");
    Project project = {.job = job, .import = import, .root = or_else(root, "")};
    project.global = xml_find(graph, "Global");
    project.charset = default_charset(version);
    if (!graph && root)
        read_parameter_file(&project, files_beside_job(import, project_path(&project, WORKSPACE)),
                            true);
    /* A file's path may need a parameter that is defined after it. */
    read_parameters(&project, project.global, false);
    project.files.count = 0;
    read_parameters(&project, project.global, true);
    return project;
}
