/* A document must make xmlenrich open no file and no socket, whatever the host has told libxml2. */
#include "base/libxml.h"
#include "support/job.h"

#include <arpa/inet.h>
#include <errno.h>
#include <libxml/globals.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* ADDRESS stands for a file's, or a server's. */
static const char *const documents[] = {
    "<!DOCTYPE k SYSTEM 'ADDRESS'><k>7</k>",
    "<!DOCTYPE k PUBLIC '-//x' 'ADDRESS' []><k>7</k>",
    "<!DOCTYPE k [<!ENTITY e SYSTEM 'ADDRESS'>]><k>&e;</k>",
    "<!DOCTYPE k [<!ENTITY e SYSTEM 'ADDRESS'><!ENTITY f '<k>&e;</k>'>]><k>&f;</k>",
    "<!DOCTYPE k [<!ENTITY % e SYSTEM 'ADDRESS'>%e;]><k>7</k>",
    "<!DOCTYPE k [<!NOTATION n SYSTEM 'ADDRESS'>]><k>7</k>",
    "<k xmlns:i='http://www.w3.org/2001/XInclude'><i:include href='ADDRESS' parse='text'/></k>",
    "<?xml-stylesheet href='ADDRESS'?><?oasis-xml-catalog catalog='ADDRESS'?><k>7</k>"};

static void run_all(const char *address) {
    static const char *const engines[] = {"auto", "libxml2", "tree"};
    for (size_t i = 0; i < COUNT_OF(documents) * COUNT_OF(engines); i++) {
        Buffer text = {0};
        const char *rest = documents[i / COUNT_OF(engines)];
        for (const char *at; (at = strstr(rest, "ADDRESS")); rest = at + strlen("ADDRESS"))
            buffer_format(&text, "%.*s%s", (int)(at - rest), rest, address);
        buffer_add_text(&text, rest);
        Job job;
        cr_assert(job_open(&job, (JobSpec){.options = {"engine", engines[i % COUNT_OF(engines)]}}));
        cr_expect(job_run(&job, buffer_slice(&text), SIZE_MAX), "%s", job.error.message);
        cr_expect(!strstr(buffer_text(&job.output), "Elm"), "%s", job.output.data);
        job_close(&job);
        /* A configuration is read by other code. */
        job_open(&job, (JobSpec){.config = buffer_text(&text)});
        job_close(&job);
        buffer_free(&text);
    }
}

static void ask_for_everything(void) {
    libxml_start();
    xmlSubstituteEntitiesDefault(1);
    xmlLoadExtDtdDefaultValue = XML_DETECT_IDS | XML_COMPLETE_ATTRS;
    xmlDoValidityCheckingDefaultValue = 1;
}

Test(external_resources, no_file_is_opened, .init = ask_for_everything) {
    char path[] = "/tmp/xmlenrich-outside-XXXXXX", events[1024];
    int file = mkstemp(path), watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    cr_assert(write(file, "8", 1) == 1 && inotify_add_watch(watcher, path, IN_OPEN) >= 0);
    run_all(path);
    cr_expect(read(watcher, events, sizeof events) < 0 && errno == EAGAIN, "the file was opened");
    fclose(fopen(path, "re"));
    cr_expect_gt(read(watcher, events, sizeof events), 0, "an opening would not have been seen");
    unlink(path);
}

/* Tests in one program need the same timeout: Criterion leaks if a later one would expire first. */
Test(external_resources, no_socket_is_opened, .init = ask_for_everything, .timeout = 120) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    cr_assert(bind(server, (struct sockaddr *)&address, size) == 0 && listen(server, 100) == 0 &&
              getsockname(server, (struct sockaddr *)&address, &size) == 0);
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d/x", ntohs(address.sin_port));
    run_all(url);
    cr_expect(accept(server, NULL, NULL) < 0 && errno == EAGAIN, "there was a connection");
    cr_assert_eq(connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address, size), 0);
    cr_expect_geq(accept(server, NULL, NULL), 0, "a connection would not have been seen");
}
