/* Skips the lines above a table, and detects its separator and quote from its first rows. */
#include "source/csv/detect_dialect.h"

#include "source/csv/cells.h"
#include "source/csv/heading.h"

typedef struct {
    char best;          /* 0 if no row has any of the usual separators */
    char rival;         /* one that does just as well, or 0 */
    size_t line, count; /* of the first row that `best` splits, and its cells */
} SeparatorChoice;

/* The separators that are detected, the likeliest first. The one that splits the first rows most
 * consistently is chosen. */
static const char candidates[] = "\t,;|";
enum { CANDIDATES = sizeof candidates - 1 };

/* How one candidate splits one row. */
typedef struct {
    size_t count;
    bool is_weak; /* every separator could be text: before a space, or a decimal comma */
} Split;

/* What counts against a candidate, the gravest first, and then how many cells it makes. */
typedef struct {
    size_t missed;    /* rows that only other candidates split; a split that is not weak counts 2 */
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

/* `dialect` and `sample` have no separator yet. */
static SeparatorChoice choose_separator(const Sample *sample, const Dialect *dialect) {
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

/* How much text to have in view when judging the first rows. */
enum { VIEW_SIZE = 384 << 10 };

/* The state of reading the lines above the first row. The unread text starts `at` bytes into the
 * decoder's window. */
typedef struct {
    Dialect *dialect;
    Decoder *decoder;
    const SourceRead *read;
    Sample *sample;
    size_t at;
} Preamble;

static Slice in_view(const Preamble *preamble) {
    return slice_from(decoder_window(preamble->decoder), preamble->at);
}

static Place place_of(const Preamble *preamble, size_t line) {
    return (Place){preamble->decoder->source.name, line, 0};
}

static bool pass(Preamble *preamble, size_t size) {
    preamble->dialect->first_line += count_lines(slice_head(in_view(preamble), size));
    preamble->at += size;
    while (in_view(preamble).size < VIEW_SIZE && !preamble->decoder->ended) {
        if (!decoder_advance(preamble->decoder, preamble->at))
            return false;
        preamble->at = 0;
    }
    return true;
}

static bool skip_rows(Preamble *preamble, size_t count) {
    while (count && in_view(preamble).size) {
        Outline row;
        outline_read(&row, preamble->dialect, in_view(preamble));
        count -= row.whole;
        if (!pass(preamble, row.text.size))
            return false;
    }
    return true;
}

/* Passes blank lines and comments for as long as they fill the whole view. */
static bool reach_first_row(Preamble *preamble) {
    for (;;) {
        sample_read(preamble->sample, preamble->dialect, in_view(preamble));
        if (preamble->sample->count || preamble->decoder->ended)
            return true;
        Slice half = slice_head(in_view(preamble), VIEW_SIZE / 2);
        size_t size = half.size + first_line_of(slice_from(in_view(preamble), half.size)).size;
        if (size == in_view(preamble).size)
            return true;
        if (!pass(preamble, size))
            return false;
    }
}

/* Sets the separator, unless `dialect` has one already. */
static void offer_separator(Dialect *dialect, Slice separator) {
    if (!*dialect->separator && separator.size < sizeof dialect->separator)
        memcpy(dialect->separator, separator.data, separator.size);
}

/* If `text` starts with Excel's line "sep=;", takes its separator and returns its size. */
static size_t read_hint(Dialect *dialect, Slice text) {
    Slice row = first_line_of(text), hint = row;
    while (hint.size && is_line_end(hint.data[hint.size - 1]))
        hint.size--;
    if (hint.size > 2 && hint.data[0] == '"' && hint.data[hint.size - 1] == '"')
        hint = (Slice){hint.data + 1, hint.size - 2};
    const Slice prefix = SLICE("sep=");
    if (hint.size <= prefix.size || !slice_equal_caseless(slice_head(hint, prefix.size), prefix))
        return 0;
    Slice separator = slice_from(hint, prefix.size);
    size_t size = 0;
    if (text_next(separator, &size) <= 0 || size != separator.size)
        return 0;
    offer_separator(dialect, separator);
    return row.size;
}

/* Gives `trial` a separator if it has none and the rows show one, and samples them with it. */
static SeparatorChoice try_dialect(const Preamble *preamble, Dialect *trial) {
    SeparatorChoice choice = {0};
    sample_read(preamble->sample, trial, in_view(preamble));
    if (*trial->separator)
        return choice;
    choice = choose_separator(preamble->sample, trial);
    trial->separator[0] = choice.best;
    sample_read(preamble->sample, trial, in_view(preamble));
    return choice;
}

/* Whether the header has all its texts in quotes, or else all the rows below it have. */
static bool is_all_quoted(const Sample *sample, const Outline **first_quoted) {
    size_t first = 0;
    while (first < sample->count && sample->rows[first].quoted == 0)
        first++;
    if (first == sample->count)
        return false;
    const Outline *row = *first_quoted = &sample->rows[first];
    size_t wide_above = 0, bare_below = 0;
    for (size_t i = 0; i < first; i++)
        wide_above += sample->rows[i].filled > 1;
    for (size_t i = first; i < sample->count; i++)
        bare_below += sample->rows[i].bare_texts;
    if (wide_above == 0 && row->quoted > 1 && row->bare_texts == 0)
        return true;
    bool is_near_top = row->count == 1 ? first <= 1 : wide_above <= 1;
    return is_near_top && bare_below == 0 && (row->quoted > 1 || first + 1 < sample->count);
}

static void detect_single_quotes(const Preamble *preamble) {
    Slice start = slice_head(in_view(preamble), preamble->sample->size);
    if (!memchr(start.data, '\'', start.size))
        return;
    Dialect trial = *preamble->dialect;
    trial.quote = '\'';
    try_dialect(preamble, &trial);
    const Outline *row = NULL;
    if (!is_all_quoted(preamble->sample, &row))
        return;
    preamble->dialect->quote = '\'';
    if (row->quoted == 1 && row != preamble->sample->rows)
        send_warning(preamble->read->warnings, place_of(preamble, row->line),
                     "the single quotes around this table's texts are taken off; set quote to ' "
                     "if that is right, or to \" to keep them");
}

static void warn_of_list(const Preamble *preamble, SeparatorChoice choice) {
    char separator[] = {choice.best, '\0'};
    send_warning(preamble->read->warnings, place_of(preamble, choice.line),
                 "the table is read as one column, so the '%s' in this line is part of a cell; if "
                 "it has more columns, set separator and skipRows",
                 choice.best == '\t' ? "tab" : separator);
}

static bool detect_separator(const Preamble *preamble) {
    Dialect *dialect = preamble->dialect;
    SeparatorChoice choice = try_dialect(preamble, dialect);
    const Sample *sample = preamble->sample;
    if (choice.best && heading_is_list(sample, preamble->read->spec->file.has_labels.value)) {
        warn_of_list(preamble, choice);
        dialect->separator[0] = '\0';
    } else if (choice.rival) {
        return FAIL_TABLE(preamble->decoder->error, place_of(preamble, choice.line),
                          "'%c' and '%c' both split this row into %zu cells; set separator",
                          choice.best, choice.rival, choice.count);
    }
    offer_separator(dialect, sample->count ? SLICE(NO_SEPARATOR) : SLICE(","));
    return true;
}

static bool check_special_characters(const Dialect *dialect, const FileSpec *spec, Error *error) {
    Place place = spec->quote.text ? spec->quote.place : spec->separator.place;
    char separator = dialect->separator[0];
    if (is_xml_space(dialect->quote))
        return FAIL_CONFIG(error, place, "quote cannot be white space");
    if (is_line_end(separator))
        return FAIL_CONFIG(error, spec->separator.place, "separator cannot be a line end");
    if (dialect->quote == separator)
        return FAIL_CONFIG(error, place, "separator and quote cannot both be '%c'", separator);
    if (is_xml_space(dialect->escape) || dialect->escape == separator)
        return FAIL_CONFIG(error, spec->escape.place,
                           "escape cannot be white space or the separator");
    return true;
}

static void dialect_init(Dialect *dialect, const FileSpec *spec, size_t first_line) {
    *dialect = (Dialect){.quote = '"', .comment = spec->comment.text, .first_line = first_line};
    if (spec->quote.text)
        dialect->quote = (char)(*spec->quote.text ? *spec->quote.text : NO_QUOTE);
    /* A quote that escapes a quote is the usual doubling. */
    if (spec->escape.text && *spec->escape.text != dialect->quote)
        dialect->escape = *spec->escape.text;
    bool is_verbatim = spec->escape.text && !*spec->escape.text;
    dialect->reads_formulas = dialect->quote == '"' && !is_verbatim;
    if (spec->separator.text)
        offer_separator(dialect, slice_of(spec->separator.text));
}

static bool read_preamble(Preamble *preamble, const FileSpec *spec) {
    Dialect *dialect = preamble->dialect;
    /* The hint counts even if skipRows covers it. */
    read_hint(dialect, in_view(preamble));
    if (!skip_rows(preamble, spec->skip_rows.value) ||
        !pass(preamble, read_hint(dialect, in_view(preamble))) || !reach_first_row(preamble))
        return false;
    if (!spec->quote.text && *dialect->separator != '\'')
        detect_single_quotes(preamble);
    return detect_separator(preamble) &&
           check_special_characters(dialect, spec, preamble->decoder->error) &&
           decoder_advance(preamble->decoder, preamble->at);
}

bool dialect_read(Dialect *dialect, Decoder *decoder, const SourceRead *read) {
    dialect_init(dialect, &read->spec->file, decoder->source.first_line);
    Preamble preamble = {
        .dialect = dialect, .decoder = decoder, .read = read, .sample = malloc(sizeof(Sample))};
    if (!preamble.sample)
        return FAIL_MEMORY(decoder->error);
    bool done = read_preamble(&preamble, &read->spec->file);
    free(preamble.sample);
    return done;
}
