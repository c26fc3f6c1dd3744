#include "source/csv/separator.h"

static const char candidates[] = USUAL_SEPARATORS;
enum { CANDIDATES = sizeof candidates - 1 };

/* How one candidate splits one row. */
typedef struct {
    size_t count;
    bool is_weak; /* each stands where it might in a cell: before a space, or as a decimal comma */
} Split;

/* What counts against a candidate, the gravest first, and then how many cells it makes. */
typedef struct {
    size_t missed;    /* rows that only other candidates split; twice, unless those are weak */
    size_t irregular; /* rows with another number of cells than the commonest */
    bool is_weak;
    size_t count;
} Score;

static Split split_with(const Outline *row, const Dialect *dialect, char candidate) {
    if (!memchr(row->text.data, candidate, row->text.size))
        return (Split){1, true};
    Dialect trial = *dialect;
    trial.separator[0] = candidate;
    Outline split;
    outline_read(&split, &trial, row->text);
    size_t weak = split.spaced + (candidate == ',' ? split.in_numbers : 0);
    if (candidate == '\t')
        return (Split){split.count, split.filled < 2};
    return (Split){split.count, weak + 1 >= split.count};
}

static size_t cost_of_missing(const Split *splits) {
    size_t cost = 0;
    for (size_t i = 0; i < CANDIDATES; i++)
        if (splits[i].count > 1)
            cost = larger(cost, splits[i].is_weak ? 1 : 2);
    return cost;
}

static Score score_of(Split (*splits)[CANDIDATES], size_t rows, size_t candidate) {
    Score score = {.is_weak = true};
    size_t split_rows = 0, commonest = 0;
    for (size_t i = 0; i < rows; i++) {
        Split split = splits[i][candidate];
        if (split.count == 1) {
            score.missed += cost_of_missing(splits[i]);
            continue;
        }
        split_rows++;
        score.is_weak &= split.is_weak;
        size_t alike = 0;
        for (size_t j = 0; j < rows; j++)
            alike += splits[j][candidate].count == split.count;
        if (alike > commonest) {
            commonest = alike;
            score.count = split.count;
        }
    }
    score.irregular = split_rows - commonest;
    return score;
}

/* Negative if `score` is better than `best`, which is that of `candidate`; 0 if they tie. */
static int compare(Score score, Score best, char candidate) {
    if (score.missed != best.missed)
        return score.missed < best.missed ? -1 : 1;
    /* Text seldom holds a tab, so tabs in every row outweigh rows of uneven length. */
    if (candidate == '\t' && !best.is_weak)
        return 1;
    if (score.is_weak != best.is_weak)
        return best.is_weak ? -1 : 1;
    if (score.irregular != best.irregular)
        return score.irregular < best.irregular ? -1 : 1;
    return (score.count < best.count) - (score.count > best.count);
}

SeparatorChoice separator_choose(const Sample *sample, const Dialect *dialect) {
    Split splits[SAMPLE_ROWS][CANDIDATES];
    for (size_t i = 0; i < sample->count; i++)
        for (size_t j = 0; j < CANDIDATES; j++)
            splits[i][j] = split_with(&sample->rows[i], dialect, candidates[j]);
    SeparatorChoice choice = {0};
    Score best = {0};
    for (size_t j = 0; j < CANDIDATES; j++) {
        Score score = score_of(splits, sample->count, j);
        if (score.count == 0)
            continue;
        int order = choice.best ? compare(score, best, choice.best) : -1;
        if (order == 0)
            choice.rival = candidates[j];
        if (order >= 0)
            continue;
        size_t first = 0;
        while (first + 1 < sample->count && splits[first][j].count == 1)
            first++;
        best = score;
        choice = (SeparatorChoice){.best = candidates[j],
                                   .line = sample->rows[first].line,
                                   .count = splits[first][j].count};
    }
    return choice;
}
