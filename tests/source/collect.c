#include "collect.h"
#include "source/sql/connection.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>

static bool add_cells(Collected *collected, const Slice *cells) {
    if (++collected->rows == collected->refuse_at)
        return FAIL_TABLE(&collected->error, NOWHERE, "refused by the sink");
    for (size_t i = 0; i < collected->width; i++) {
        buffer_add(&collected->table, cells[i]);
        buffer_add_byte(&collected->table, i + 1 < collected->width ? '|' : '/');
    }
    return true;
}

static bool on_header(void *context, const Header *header) {
    Collected *collected = context;
    collected->width = header->count;
    collected->numbered = header->numbered;
    buffer_add_text(&collected->advice, header->advice);
    if (collected->after_header)
        collected->after_header(collected->context);
    return add_cells(collected, header->labels);
}

static bool on_row(void *context, const Slice *cells, const RowPlace *place) {
    Collected *collected = context;
    buffer_format(&collected->places, "%zu ", place->row ? place->row : place->place.line);
    return add_cells(collected, cells);
}

static void on_warning(void *context, const Error *warning) {
    buffer_format(context, "%zu: %s\n", warning->line, warning->message);
}

void collect(Collected *collected, const SourceSpec *spec) {
    Limits limits = limits_default();
    if (collected->cell_limit)
        limits.of[LIMIT_CELL] = collected->cell_limit;
    if (collected->hold_limit)
        limits.of[LIMIT_HOLD] = collected->hold_limit;
    Warnings warnings = {on_warning, &collected->warnings};
    SourceRead load = {.spec = spec,
                       .limits = &limits,
                       .warnings = &warnings,
                       .sink = {on_header, on_row, collected},
                       .error = &collected->error};
    collected->loaded = source_read(&load);
}

void collected_free(Collected *collected) {
    buffer_free(&collected->table);
    buffer_free(&collected->places);
    buffer_free(&collected->warnings);
    buffer_free(&collected->advice);
}

void expect_table(Collected *collected, const char *table, const char *name) {
    Slice got = buffer_slice(&collected->table);
    cr_expect(collected->loaded, "%s: %s", name, collected->error.message);
    cr_expect(slice_is(got, table), "%s: got '%.*s', not '%.200s'", name, SHOWN(got), table);
    collected_free(collected);
}

void expect_failure(Collected *collected, const char *says, const char *name) {
    cr_expect(!collected->loaded && strstr(collected->error.message, says),
              "%s: the error is '%s', without '%s'", name, collected->error.message, says);
    collected_free(collected);
}

Folder folder_make(void) {
    /* Not $TMPDIR, which the database server's user may be unable to enter. */
    Folder folder = {"/tmp/xmlenrich-source-XXXXXX"};
    cr_assert_not_null(mkdtemp(folder.path));
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void folder_remove(const Folder *folder) {
    nftw(folder->path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void folder_write(const Folder *folder, const char *name, Slice bytes, Buffer *path) {
    buffer_clear(path);
    buffer_format(path, "%s/%s", folder->path, name);
    FILE *file = fopen(buffer_text(path), "wb");
    cr_assert_not_null(file);
    cr_assert_eq(fwrite(bytes.data, 1, bytes.size, file), bytes.size);
    cr_assert_eq(fclose(file), 0);
}

void add_repeated(Buffer *out, const char *text, size_t times) {
    while (times--)
        buffer_add_text(out, text);
}

SourceSpec sql_source(const char *connection_string, const char *query) {
    return (SourceSpec){.type = &odbc_source,
                        .sql.connection_string = {connection_string, {"c.xml", 1, 0}},
                        .sql.query = {query, {"c.xml", 2, 0}}};
}

void sql_run(const char *connection_string, const char *statement) {
    SourceSpec spec = sql_source(connection_string, statement);
    Connection connection;
    Error error;
    bool done = connection_open(&connection, &spec.sql, &error) &&
                connection_check(&connection, connection.statement,
                                 connection_execute(&connection, connection.statement, statement));
    connection_close(&connection);
    cr_assert(done, "%s: %s", statement, error.message);
}
