#include "cli/table_source.h"

#include "cli/messages.h"
#include "io/fd.h"
#include "io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Moves `text` to `strings`. NULL, with a message, if memory ran out. */
static const char *keep(Buffer *text, Arena *strings) {
    const char *kept = text->failed ? NULL : arena_copy(strings, buffer_slice(text));
    buffer_free(text);
    if (!kept)
        log_message(NULL, "out of memory");
    return kept;
}

/* Returns the descriptor of the copy, or -1 with errno set. */
static int copy_to_scratch(int from) {
    int copy = from < 0 ? -1 : fd_open_scratch(NULL);
    char bytes[1 << 16];
    for (ssize_t size; copy >= 0 && (size = fd_read(from, bytes, sizeof bytes)) != 0;)
        if (size < 0 || !fd_write(copy, (Slice){bytes, (size_t)size}))
            return -1;
    return copy;
}

const char *table_source_path(const char *table, bool read_twice, Arena *strings) {
    bool is_stdin = path_is_standard(table);
    const char *path = is_stdin ? "/dev/stdin" : table;
    struct stat status;
    if (table_is_odbc(table) || stat(path, &status) != 0)
        return path;
    /* Standard input cannot always be opened again by name: it may be a socket, another user's
     * pipe, or a file of which the shell has read a part. */
    bool opens_by_name = access(path, R_OK) == 0 && !S_ISSOCK(status.st_mode) &&
                         (!is_stdin || lseek(STDIN_FILENO, 0, SEEK_CUR) <= 0);
    bool is_pipe = S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode);
    if (!(is_stdin && !opens_by_name) && !(is_pipe && read_twice))
        return path;
    int from = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    int copy = copy_to_scratch(from);
    if (copy < 0 || lseek(copy, 0, SEEK_SET) != 0 || dup2(copy, from) < 0) {
        log_message(path, "cannot copy the table to TMPDIR: %s", strerror(errno));
        return NULL;
    }
    close(copy);
    Buffer name = {0};
    buffer_format(&name, "/dev/fd/%d", from);
    const char *kept = keep(&name, strings);
    return kept && is_stdin ? path : kept;
}

const char *table_source_locate(const ConfigWriter *writer, const char *path, Arena *strings) {
    if (writer->options || *path == '/')
        return path;
    char *folder = get_current_dir_name();
    if (!folder) {
        log_message(NULL, "cannot tell the current folder: %s", strerror(errno));
        return NULL;
    }
    Buffer whole = {0};
    buffer_format(&whole, "%s/%s", folder, path);
    free(folder);
    return keep(&whole, strings);
}

/* SQLite's driver has no way to quote a path, but it takes a file: URI. */
static const char *sqlite_connection(const char *path, Arena *strings) {
    static const char special[] = ";={}%?#: ";
    Buffer string = {0};
    buffer_format(&string, "Driver=SQLite3;Database=%s", strpbrk(path, special) ? "file:" : "");
    for (const char *at = path; *at; at++)
        if (strchr(special, *at))
            buffer_format(&string, "%%%02X", (unsigned)*at);
        else
            buffer_add_byte(&string, *at);
    return keep(&string, strings);
}

static bool check_is_sqlite(const char *path) {
    static const char signature[] = "SQLite format 3";
    char head[sizeof signature];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return FAIL_COMMAND("cannot open the database %s: %s", path, strerror(errno));
    bool is_sqlite = pread(descriptor, head, sizeof head, 0) == sizeof head &&
                     memcmp(head, signature, sizeof head) == 0;
    close(descriptor);
    return is_sqlite ||
           FAIL_USAGE("--query needs an SQLite file or odbc:CONNECTION, and %s is neither", path);
}

static bool write_database(ConfigWriter *writer, const char *path, const char *query,
                           Arena *strings) {
    const char *connection = NULL;
    if (table_is_odbc(path))
        connection = path + ODBC_PREFIX.size;
    else if (check_is_sqlite(path) && (path = table_source_locate(writer, path, strings)))
        connection = sqlite_connection(path, strings);
    if (!connection)
        return false;
    config_writer_set_text(writer, SLICE("connectionString"), slice_of(connection));
    config_writer_set_text(writer, SLICE("sqlQuery"), slice_of(query));
    return true;
}

bool table_source_write(ConfigWriter *writer, const LookupFlags *flags, const char *path,
                        Arena *strings) {
    const char *rows = flags->value[OPTION_ROWS], *query = flags->value[OPTION_QUERY];
    if (rows && query)
        return FAIL_USAGE("give a table either --rows or --query, not both");
    if ((rows || query) && flags->value[OPTION_NO_HEADER])
        return FAIL_USAGE("--no-header does not go with --%s", rows ? "rows" : "query");
    if (query)
        return write_database(writer, path, query, strings);
    if (table_is_odbc(path))
        return FAIL_USAGE("-t odbc:CONNECTION needs --query SQL");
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
    if (table_is_odbc(table))
        return SLICE("odbc");
    if (path_is_standard(table))
        return SLICE("stdin");
    const char *name = path_name(table), *dot = strrchr(name, '.');
    return dot && dot != name ? slice_between(name, dot) : slice_of(name);
}
