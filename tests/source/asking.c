#include "asking.h"

#include "collect.h"

#include <locale.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

bool asking_open(Job *job, const char *connection_string, const char *settings, const char *query) {
    Buffer config = {0};
    buffer_format(&config,
                  "<component><connectionString>%s</connectionString>"
                  "<sqlQuery><![CDATA[%s]]></sqlQuery><maxCached>0</maxCached>%s%s</component>",
                  connection_string, query, settings, TARGET("//k"));
    bool opened = job_open(job, (JobSpec){.config = buffer_text(&config)});
    buffer_free(&config);
    return opened;
}

static bool ask(Job *job, const char *key) {
    char document[400];
    snprintf(document, sizeof document, "<k>%s</k>", key);
    return job_run(job, slice_of(document), SIZE_MAX);
}

void expect_answer(Job *job, const char *key, const char *value) {
    char wanted[400];
    if (value)
        snprintf(wanted, sizeof wanted, "<k v=\"%s\">%s</k>", value, key);
    else
        snprintf(wanted, sizeof wanted, "<k>%s</k>", key);
    cr_expect(ask(job, key), "%s: %s", key, job->error.message);
    cr_expect_str_eq(buffer_text(&job->output), wanted, "%s, not %s", job->output.data, wanted);
}

void expect_no_answer(Job *job, const char *key, const char *says) {
    cr_expect(!ask(job, key) && strstr(job->error.message, says), "%s: '%s', without '%s'", key,
              job->error.message, says);
}

void expect_key_cases(const char *connection_string, const KeyCase *cases, size_t count) {
    for (const KeyCase *each = cases; each != cases + count; each++) {
        Job job;
        bool opened = asking_open(&job, connection_string, each->settings, each->query);
        cr_expect(opened, "%s: %s", each->query, job.error.message);
        for (int round = 0; opened && round < 2; round++) {
            if (each->says)
                expect_no_answer(&job, each->key, each->says);
            else
                expect_answer(&job, each->key, each->value);
        }
        job_close(&job);
    }
}

void expect_load_timeout(const char *connection_string, const char *query) {
    SourceSpec spec = sql_source(connection_string, query);
    spec.sql.query_timeout = (Number){.value = 1, .given = true};
    Collected got = {0};
    collect(&got, &spec);
    expect_failure(&got, "queryTimeout of 1 s", query);
}

void use_german_locale(void) {
    Folder folder = folder_make();
    char path[300];
    snprintf(path, sizeof path, "%s/de_DE.ISO-8859-1", folder.path);
    char *arguments[] = {"localedef", "-i", "de_DE", "-f", "ISO-8859-1", path, NULL};
    pid_t child;
    int status = -1;
    cr_assert(posix_spawnp(&child, *arguments, NULL, NULL, arguments, environ) == 0 &&
                  waitpid(child, &status, 0) == child && status == 0,
              "localedef failed: install the package locales");
    setenv("LOCPATH", folder.path, 1);
    setenv("LC_ALL", "de_DE.ISO-8859-1", 1);
    cr_assert_not_null(setlocale(LC_ALL, ""));
    unsetenv("LOCPATH");
    folder_remove(&folder);
}
