#include "api/table_lookup/table_source.h"

#include "io/fd.h"
#include "io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Moves `text` to `strings`. NULL if memory ran out. */
static const char *keep(Buffer *text, Arena *strings, Error *error) {
    const char *kept = text->failed ? NULL : arena_copy(strings, buffer_slice(text));
    buffer_free(text);
    if (!kept)
        FAIL_MEMORY(error);
    return kept;
}

static bool copy_bytes(int from, int to) {
    char bytes[1 << 16];
    for (ssize_t size; (size = fd_read(from, bytes, sizeof bytes)) != 0;)
        if (size < 0 || !fd_write(to, (Slice){bytes, (size_t)size}))
            return false;
    return lseek(to, 0, SEEK_SET) == 0;
}

static const char *copy_table(const char *table, Config *config, Error *error) {
    if (!VECTOR_RESERVE(config->table_copies, 1)) {
        FAIL_MEMORY(error);
        return NULL;
    }
    bool is_stdin = path_is_standard(table);
    int from = is_stdin ? STDIN_FILENO : open(table, O_RDONLY | O_CLOEXEC);
    int copy = from < 0 ? -1 : fd_open_scratch(NULL);
    if (copy >= 0)
        config->table_copies.items[config->table_copies.count++] = copy;
    bool ok = (copy >= 0 && copy_bytes(from, copy)) ||
              FAIL_TABLE(error, (Place){.file = table_source_own_path(table)},
                         "cannot copy the table to TMPDIR: %s", strerror(errno));
    if (from >= 0 && !is_stdin)
        close(from);
    if (!ok)
        return NULL;
    Buffer name = {0};
    buffer_format(&name, "/dev/fd/%d", copy);
    return keep(&name, &config->strings, error);
}

const char *table_source_own_path(const char *table) {
    return path_is_standard(table) ? "/dev/stdin" : table;
}

const char *table_source_path(const char *table, bool read_twice, Config *config, Error *error) {
    bool is_stdin = path_is_standard(table);
    const char *path = table_source_own_path(table);
    struct stat status;
    if (table_is_odbc(table) || stat(path, &status) != 0)
        return path;
    /* Standard input cannot always be opened again by name: it may be a socket, another user's
     * pipe, or a file of which the shell has read a part. */
    bool opens_by_name = access(path, R_OK) == 0 && !S_ISSOCK(status.st_mode) &&
                         (!is_stdin || lseek(STDIN_FILENO, 0, SEEK_CUR) <= 0);
    bool is_pipe = S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode);
    bool needs_copy = (is_stdin && !opens_by_name) || (is_pipe && read_twice);
    return needs_copy ? copy_table(table, config, error) : path;
}

const char *table_source_locate(const ConfigWriter *writer, const char *path, Arena *strings) {
    if (writer->options || *path == '/')
        return path;
    char *folder = get_current_dir_name();
    if (!folder) {
        REFUSE(writer, "cannot tell the current folder: %s", strerror(errno));
        return NULL;
    }
    Buffer whole = {0};
    buffer_format(&whole, "%s/%s", folder, path);
    free(folder);
    return keep(&whole, strings, writer->error);
}

/* SQLite's driver has no way to quote a path, but it takes a file: URI. */
static const char *sqlite_connection(const char *path, Arena *strings, Error *error) {
    static const char special[] = ";={}%?#: ";
    Buffer string = {0};
    buffer_format(&string, "Driver=SQLite3;Database=%s", strpbrk(path, special) ? "file:" : "");
    for (const char *at = path; *at; at++)
        if (strchr(special, *at))
            buffer_format(&string, "%%%02X", (unsigned)*at);
        else
            buffer_add_byte(&string, *at);
    return keep(&string, strings, error);
}

static bool check_is_sqlite(const ConfigWriter *writer, const char *path) {
    static const char signature[] = "SQLite format 3";
    char head[sizeof signature];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return FAIL_TABLE(writer->error, NOWHERE, "cannot open the database %s: %s", path,
                          strerror(errno));
    bool is_sqlite = pread(descriptor, head, sizeof head, 0) == sizeof head &&
                     memcmp(head, signature, sizeof head) == 0;
    close(descriptor);
    return is_sqlite ||
           REFUSE(writer, "%s needs an SQLite file or odbc:CONNECTION, and %s is neither",
                  SETTING("query"), path);
}

static bool write_database(ConfigWriter *writer, const char *path, const char *query,
                           Arena *strings) {
    const char *connection = NULL;
    if (table_is_odbc(path))
        connection = path + ODBC_PREFIX.size;
    else if (check_is_sqlite(writer, path) && (path = table_source_locate(writer, path, strings)))
        connection = sqlite_connection(path, strings, writer->error);
    if (!connection)
        return false;
    config_writer_set_text(writer, SLICE("connectionString"), slice_of(connection));
    config_writer_set_text(writer, SLICE("sqlQuery"), slice_of(query));
    return true;
}

bool table_source_write(ConfigWriter *writer, const TableLookup *settings, const char *path,
                        Arena *strings) {
    const char *rows = settings->value[TABLE_ROWS], *query = settings->value[TABLE_QUERY];
    if (!path)
        return !(rows || query || settings->value[TABLE_NO_HEADER]) ||
               REFUSE(writer, "%s, %s and %s need a table's file", SETTING("rows"),
                      SETTING("query"), SETTING("no-header"));
    if (rows && query)
        return REFUSE(writer, "give a table either %s or %s, not both", SETTING("rows"),
                      SETTING("query"));
    if ((rows || query) && settings->value[TABLE_NO_HEADER])
        return REFUSE(writer, "%s does not go with %s", SETTING("no-header"),
                      rows ? SETTING("rows") : SETTING("query"));
    if (query)
        return write_database(writer, path, query, strings);
    if (table_is_odbc(path))
        return REFUSE(writer, "%s odbc:CONNECTION needs %s SQL",
                      setting_spell("table", true, "the table"), SETTING("query"));
    if (!(path = table_source_locate(writer, path, strings)))
        return false;
    if (!rows) {
        config_writer_set_text(writer, SLICE("fileName"), slice_of(path));
        return true;
    }
    ConfigElement *source = config_writer_add(writer, NULL, SLICE("xmlSource"));
    config_writer_set_attribute(writer, source, SLICE("fileName"), slice_of(path));
    config_writer_set_attribute(writer, source, SLICE("rows"), slice_of(rows));
    return true;
}

Slice table_source_name(const char *table) {
    if (!table)
        return SLICE("table");
    if (table_is_odbc(table))
        return SLICE("odbc");
    if (path_is_standard(table))
        return SLICE("stdin");
    const char *name = path_name(table), *dot = strrchr(name, '.');
    return dot && dot != name ? slice_between(name, dot) : slice_of(name);
}
