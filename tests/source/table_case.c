#include "table_case.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

void check_case(const Case *test, const char *path) {
    SourceSpec spec = {.type = &csv_file_source,
                       .file = {.name.text = path,
                                .separator.text = test->separator,
                                .quote.text = test->quote,
                                .encoding.text = test->encoding,
                                .escape.text = test->escape,
                                .comment.text = test->comment,
                                .skip_rows.given = test->states_skip_rows,
                                .has_labels.value = !test->no_labels,
                                .skip_rows.value = test->skip_rows}};
    Collected got = {.cell_limit = test->cell_limit, .hold_limit = test->hold_limit};
    collect(&got, &spec);
    if (!test->table) {
        cr_expect_eq(got.error.line, test->line, "%s: line %zu", test->name, got.error.line);
        if (test->line)
            cr_expect(got.error.code == XMLENRICH_ERROR_TABLE && !strcmp(got.error.file, path));
        expect_failure(&got, test->says, test->name);
        return;
    }
    const char *warned = buffer_text(&got.warnings);
    cr_expect_eq(slice_count(slice_of(warned), '\n'), test->says ? 1 + test->more_warnings : 0,
                 "%s: %s", test->name, warned);
    if (test->says)
        cr_expect(strstr(warned, test->says) && strtoul(warned, NULL, 10) == test->line, "%s: %s",
                  test->name, warned);
    if (test->lines)
        cr_expect_str_eq(buffer_text(&got.places), test->lines, "%s: lines", test->name);
    if (test->advice)
        cr_expect(strstr(buffer_text(&got.advice), test->advice), "%s: advice", test->name);
    cr_expect_eq(got.numbered, test->no_labels, "%s", test->name);
    expect_table(&got, test->table, test->name);
}

typedef struct {
    int descriptor;
    Slice bytes;
} Feed;

static void *write_in_pieces(void *context) {
    Feed *feed = context;
    size_t piece = 1 + feed->bytes.size / 500;
    for (Slice rest = feed->bytes; rest.size;) {
        ssize_t written = write(feed->descriptor, rest.data, smaller(rest.size, piece));
        if (written < 0)
            break;
        rest = slice_from(rest, (size_t)written);
    }
    close(feed->descriptor);
    return NULL;
}

static void check_pipe(const Case *test) {
    int ends[2];
    signal(SIGPIPE, SIG_IGN);
    cr_assert_eq(pipe(ends), 0);
    Feed feed = {ends[1], test->bytes};
    pthread_t writer;
    cr_assert_eq(pthread_create(&writer, NULL, write_in_pieces, &feed), 0);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    check_case(test, path);
    close(ends[0]);
    pthread_join(writer, NULL);
}

void run_cases(const Case *cases, size_t count) {
    Folder folder = folder_make();
    Buffer path = {0};
    for (size_t i = 0; i < count; i++) {
        folder_write(&folder, "t.csv", cases[i].bytes, &path);
        check_case(&cases[i], buffer_text(&path));
        check_pipe(&cases[i]);
    }
    buffer_free(&path);
    folder_remove(&folder);
}
