/* Runs one scenario again and again, each time in a fresh process and with one fault.
 *
 * Its arguments are the command's; or "library" and a configuration, for the calls that the command
 * does not make. A request is a line "KIND NUMBER PERSISTENT OWN-ONLY", and an answer is
 * "WAIT-STATUS CALLS LIVE CULPRIT". Output goes to the files stdout and stderr. */
#include "faults.h"
#include "xmlenrich.h"

#include <fcntl.h>
#include <getopt.h>
#include <libxml/parser.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int command_main(int argc, char **argv);

static const char document[] = "<d><r><k a='1'>7</k></r><r><k>9</k></r><r><k/></r></d>";

static bool give_rows(void *context, xmlenrich_rows *rows) {
    (void)context;
    return xmlenrich_add_row(rows, (const char *[]){"id", "name"}, 2) &&
           xmlenrich_add_row(rows, (const char *[]){"7", "Oak"}, 2);
}

static bool print_and_free(char *text) {
    if (text)
        puts(text);
    free(text);
    return text != NULL;
}

static int use_library(const char *config, xmlDoc *tree) {
    xmlenrich_error error = {.message = "no options"};
    xmlenrich_options *options = xmlenrich_options_new();
    bool ok = options && xmlenrich_options_add_text(options, config, "c.xml", &error) &&
              xmlenrich_options_on_rows(options, "host", give_rows, NULL, &error);
    xmlenrich_stage *stage = ok ? xmlenrich_open(options, &error) : NULL;
    xmlenrich_options_free(options);
    ok = stage && xmlenrich_reload(stage, &error) &&
         print_and_free(xmlenrich_enrich(stage, document, strlen(document), NULL, &error)) &&
         xmlenrich_enrich_tree(stage, tree, &error);
    xmlenrich_close(stage);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return !ok;
}

static int run(int argc, char **argv, Fault *fault) {
    static char printed[BUFSIZ];
    setvbuf(stdout, printed, _IOFBF, sizeof printed);
    xmlDoc *tree =
        strcmp(argv[1], "library") == 0 ? xmlReadDoc(BAD_CAST document, NULL, NULL, 0) : NULL;
    optind = 0;
    faults_start(fault);
    int status = tree ? use_library(argv[2], tree) : command_main(argc, argv);
    fflush(stdout);
    size_t calls = fault->calls;
    fault->number = 0;
    if (tree && status == 0)
        xmlDocDump(stdout, tree);
    xmlFreeDoc(tree);
    xmlResetLastError();
    faults_stop();
    fault->calls = calls;
    fflush(stdout);
    return status;
}

static void redirect(void) {
    dup2(open("stdout", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDOUT_FILENO);
    dup2(open("stderr", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
}

int main(int argc, char **argv) {
    Fault *fault =
        mmap(NULL, sizeof *fault, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int answers = dup(STDOUT_FILENO);
    /* What libraries keep for the whole process is made now, and so is not taken for a leak. */
    redirect();
    run(argc, argv, &(Fault){.kind = FAULT_KINDS});
    fputc('\n', stderr);
    dprintf(answers, "ready\n");
    for (char line[100], *at; (at = fgets(line, sizeof line, stdin));) {
        *fault = (Fault){.kind = (FaultKind)strtol(at, &at, 10), .culprit = "-"};
        fault->number = strtoul(at, &at, 10);
        fault->persistent = strtol(at, &at, 10);
        fault->own_only = strtol(at, NULL, 10);
        pid_t child = fork();
        if (child == 0) {
            redirect();
            alarm(60);
            _exit(run(argc, argv, fault));
        }
        int status = -1;
        waitpid(child, &status, 0);
        dprintf(answers, "%d %zu %zu %s\n", status, fault->calls, fault->live, fault->culprit);
    }
    _exit(0);
}
