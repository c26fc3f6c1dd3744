#include "cli/progress.h"

#include "base/clock.h"
#include "cli/messages.h"
#include "cli/report.h"

#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LINE_SIZE = 200, BAR_WIDTH = 12, DEFAULT_COLUMNS = 80 };
static const double redraw_seconds = 0.1;

static struct {
    bool on;
    double started, next_drawing;
    size_t documents, all_documents, bytes, all_bytes;
} bar;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

bool progress_is_wanted(const Arguments *arguments) {
    const char *terminal = getenv("TERM");
    return !arguments->value[OPTION_QUIET] && isatty(STDERR_FILENO) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

/* If a redraw is due, this also schedules the next one. */
static bool redraw_is_due(double now) {
    if (now < bar.next_drawing)
        return false;
    bar.next_drawing = now + redraw_seconds;
    return true;
}

/* From 0 to 1, or negative if `whole` is 0, which means unknown. */
static double share_of(size_t part, size_t whole) {
    return whole == 0 ? -1 : (double)smaller(part, whole) / (double)whole;
}

static void draw(double share, const char *text) {
    char line[2 * LINE_SIZE];
    int filled = (int)(share * BAR_WIDTH);
    if (share < 0)
        snprintf(line, sizeof line, "%s", text);
    else
        snprintf(line, sizeof line, "[%.*s%*s] %3d%% %s", filled, "############",
                 BAR_WIDTH - filled, "", (int)(share * 100), text);
    /* A line that wraps could not be erased. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t columns = window.ws_col ? window.ws_col : DEFAULT_COLUMNS;
    if (columns <= sizeof line)
        line[columns - 1] = '\0';
    log_status(line);
}

void progress_show_loading(void *context, const char *lookup, size_t rows, size_t done,
                           size_t total) {
    (void)context;
    if (!redraw_is_due(clock_seconds()))
        return;
    char text[LINE_SIZE];
    snprintf(text, sizeof text, "loading %s: %zu rows", lookup, rows);
    draw(share_of(done, total), text);
}

static void show_documents(double seconds) {
    double share = bar.all_bytes ? share_of(bar.bytes, bar.all_bytes)
                                 : share_of(bar.documents, bar.all_documents);
    char of_total[32] = "", left[48] = "", text[LINE_SIZE];
    if (bar.all_documents)
        snprintf(of_total, sizeof of_total, "/%zu", bar.all_documents);
    if (share > 0) {
        size_t rest = (size_t)(seconds * (1 - share) / share);
        snprintf(left, sizeof left, ", %zu:%02zu left", rest / 60, rest % 60);
    }
    snprintf(text, sizeof text, "%zu%s docs, %s, %s/s%s", bar.documents, of_total,
             format_size((double)bar.bytes).text,
             format_size(seconds > 0 ? (double)bar.bytes / seconds : 0).text, left);
    draw(share, text);
}

void progress_start(size_t documents, size_t bytes, double delay) {
    bar.on = true;
    bar.all_documents = documents;
    bar.all_bytes = bytes;
    bar.started = clock_seconds();
    bar.next_drawing = bar.started + delay;
}

void progress_advance(size_t documents, size_t bytes) {
    if (!bar.on)
        return;
    pthread_mutex_lock(&mutex);
    bar.documents += documents;
    bar.bytes += bytes;
    double now = clock_seconds();
    if (redraw_is_due(now))
        show_documents(now - bar.started);
    pthread_mutex_unlock(&mutex);
}
