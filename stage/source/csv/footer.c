#include "source/csv/footer.h"

#include "source/labels.h"

enum { MAX_WARNINGS = 5, MAX_NOTE_SIZE = 4096, PROFILED_COLUMNS = 64 };

typedef enum {
    ROW_PLAIN,
    ROW_DOUBTFUL,      /* kept, unless its key cannot be read */
    ROW_LIKE_TOTAL,    /* like ROW_DOUBTFUL, but gets a warning if it ends the table */
    ROW_NOTE_IF_LAST,  /* skipped unless a plain row follows */
    ROW_TOTAL_OR_NOTE, /* skipped wherever it is */
} RowKind;

typedef enum {
    TOTAL_NONE,
    TOTAL_IN_PHRASE, /* "Total for Oslo", "Oslo Total" or "Total Recall" */
    TOTAL_WORD,      /* "Total" or "Sum", which may be a key too */
    TOTAL_SURE       /* "Grand total" or "Total:" */
} TotalWording;

/* Every word in these three lists has at least three bytes, for word_start_hash. */
static const char *const sure_totals[] = {"grand total",     "grand totals",  "subtotal",
                                          "sub-total",       "sub total",     "subtotals",
                                          "gesamtsumme",     "zwischensumme", "gesamtergebnis",
                                          "sous-total",      "total général", "total general",
                                          "totale generale", "total geral",   "eindtotaal",
                                          "subtotaal",       "subtotale",     NULL};

static const char *const totals[] = {"total",  "totals",  "sum",    "summe",  "gesamt", "insgesamt",
                                     "totale", "totaal",  "totalt", "totaux", "summa",  "suma",
                                     "somme",  "soma",    "razem",  "celkem", "toplam", "yhteensä",
                                     "i alt",  "average", "Итого",  "Всего",  "итого",  "合计",
                                     "合計",   "总计",    "小计",   "小計",   "합계",   NULL};

static const char *const notes[] = {
    "source",  "sources",  "note",      "notes",     "footnote",     "generated",    "exported",
    "printed", "created",  "updated",   "copyright", "last updated", "data source",  "disclaimer",
    "quelle",  "hinweis",  "anmerkung", "stand",     "fuente",       "fonte",        "bron",
    "nota",    "remarque", "rows",      "records",   "row count",    "record count", NULL};

static const char *const counted[] = {"row",       "rows",   "row(s)", "record", "records",
                                      "record(s)", "zeilen", "lignes", "filas",  NULL};

/* The wording_ functions take a trimmed cell. */
static TotalWording wording_of_total(Slice cell) {
    size_t size = cell_leading_word(cell, sure_totals);
    if (size)
        return TOTAL_SURE;
    size = cell_leading_word(cell, totals);
    if (size == 0)
        return cell_ends_with(cell, " total") ? TOTAL_IN_PHRASE : TOTAL_NONE;
    Slice rest = text_trim(slice_from(cell, size));
    if (rest.size == 0)
        return TOTAL_WORD;
    /* "Total: 3", but not "Total: A Memoir". */
    const char *colon = memchr(rest.data, ':', rest.size);
    if (!colon)
        return TOTAL_IN_PHRASE;
    rest = text_trim(slice_between(colon + 1, slice_end(rest)));
    return rest.size == 0 || is_digit(*rest.data) ? TOTAL_SURE : TOTAL_IN_PHRASE;
}

/* Whether `cell` starts with a word such as "Source" or "Exported". */
static bool wording_starts_note(Slice cell) {
    return cell_leading_word(cell, notes) > 0;
}

/* "(3 rows)", "3 rows affected" or "3 rows selected." */
static bool is_row_count(Slice cell) {
    if (cell.size > 2 && *cell.data == '(' && slice_end(cell)[-1] == ')')
        cell = (Slice){cell.data + 1, cell.size - 2};
    return text_take_digits(&cell).size && slice_starts(cell, SLICE(" ")) &&
           cell_leading_word(slice_from(cell, 1), counted);
}

/* Whether `cell` can only be a note: "Source: ...", "(3 rows)", a code fence and the like. */
static bool wording_is_note(Slice cell) {
    Slice after = slice_from(cell, cell_leading_word(cell, notes));
    if (after.size < cell.size && (slice_starts(after, SLICE(": ")) || slice_is(after, ":")))
        return true;
    /* The last two end a PostgreSQL dump and a DOS file. */
    return is_row_count(cell) || slice_is(cell, "```") || slice_starts(cell, SLICE("© ")) ||
           slice_is(cell, "\\.") || slice_is(cell, "\x1A");
}

/* Whether `cell` is a word such as END or <EOF>, with which some programs close a file. */
static bool wording_is_end_mark(Slice cell) {
    static const char *const marks[] = {"END", "EOF", "ENDE", "FIN", "TRAILER", "End", NULL};
    while (cell.size && *cell.data && strchr("*-=<[( ", *cell.data))
        cell = slice_from(cell, 1);
    while (cell.size && slice_end(cell)[-1] && strchr("*-=>]). ", slice_end(cell)[-1]))
        cell.size--;
    for (size_t i = 0; marks[i]; i++)
        if (slice_is(cell, marks[i]))
            return true;
    return false;
}

static void add_words(WordStarts *starts, const char *const *words) {
    for (; *words; words++)
        starts->has[word_start_hash(*words)] = true;
}

static void word_starts_init(WordStarts *starts) {
    *starts = (WordStarts){0};
    add_words(starts, sure_totals);
    add_words(starts, totals);
    add_words(starts, notes);
    starts->has[word_start_hash("© ")] = true;
}

void footer_init(Footer *footer, const SourceRead *read, const char *file, CsvRowSink sink) {
    const char *comment = read->spec->file.comment.text;
    *footer = (Footer){.read = read, .file = file, .sink = sink, .is_off = comment && !*comment};
    word_starts_init(&footer->starts);
}

void footer_free(Footer *footer) {
    arena_free(&footer->labels);
    arena_free(&footer->held_cells);
}

bool footer_take_header(Footer *footer, const Header *header) {
    footer->width = cells_filled_width(header->labels, header->count);
    return header_copy(&footer->header, header, &footer->labels);
}

static size_t first_filled_index(const CsvRow *row) {
    size_t lead = 0;
    while (lead + 1 < row->count && !cell_is_filled(row->cells[lead]))
        lead++;
    return lead;
}

static Slice first_filled_cell(const CsvRow *row) {
    return text_trim_invisible(row->cells[first_filled_index(row)]);
}

static void warn_of_skipped(Footer *footer, size_t line, Slice text, const char *what,
                            const char *advice) {
    footer->last_skipped_line = larger(footer->last_skipped_line, line);
    if (++footer->skipped <= MAX_WARNINGS)
        send_warning(footer->read->warnings, (Place){footer->file, line, 0},
                     "skipped '%.*s', which seems to be %s; set comment to none if it is a row%s",
                     SHOWN(text), what, advice);
}

void footer_warn_of_comment(Footer *footer, size_t line, Slice text) {
    warn_of_skipped(footer, line, text_trim(text), "a comment", ", or to '#' if it is not");
}

static void skip_row(Footer *footer, const CsvRow *row, const char *what) {
    warn_of_skipped(footer, row->line, first_filled_cell(row), what, "");
}

/* Reads an amount such as 1,250.50 or 1.250,50 well enough to compare sums. */
static double read_amount(Slice cell) {
    double amount = 0, scale = 1;
    size_t decimals = 0;
    bool has_mark = false;
    for (size_t i = 0; i < cell.size; i++) {
        if (is_digit(cell.data[i])) {
            amount = 10 * amount + (cell.data[i] - '0');
            scale *= 10;
            decimals++;
        } else if (cell.data[i] == '.' || cell.data[i] == ',') {
            has_mark = true;
            scale = 1;
            decimals = 0;
        }
    }
    if (has_mark && decimals != 3)
        amount /= scale;
    return memchr(cell.data, '-', cell.size) ? -amount : amount;
}

static bool is_close(double amount, double sum, size_t rows) {
    double error = amount > sum ? amount - sum : sum - amount;
    /* Rounding puts each row out by half a unit at most. */
    return error <= (sum < 0 ? -sum : sum) / 1000 && 2 * error <= (double)rows;
}

/* Whether each filled cell after the first starts with a space, as the parts of a sentence do. */
static bool is_spaced(const CsvRow *row) {
    size_t width = cells_filled_width(row->cells, row->count);
    for (size_t i = 1; i < width; i++)
        if (!slice_starts(row->cells[i], SLICE(" ")))
            return false;
    return width > 1;
}

static void add_to_profile(RowProfile *profile, const CsvRow *row, bool after_blank) {
    if (profile->count == PROFILED_ROWS)
        return;
    profile->after_blank += after_blank && profile->count;
    profile->count++;
    profile->numeric_keys += cell_is_numeric(row->cells[0]);
    profile->max_key_words = larger(profile->max_key_words, cell_count_words(row->cells[0]));
    profile->spaced += is_spaced(row);
    profile->alone += cells_count_filled(row->cells, row->count) == 1;
    profile->colon_keys += cell_ends_with(row->cells[0], ":");
    if (row->count < PROFILED_COLUMNS)
        profile->ever_empty |= UINT64_MAX << row->count;
    for (size_t i = 0; i < smaller(row->count, PROFILED_COLUMNS); i++)
        profile->ever_empty |= (uint64_t)!cell_is_filled(row->cells[i]) << i;
    for (size_t i = row->count; !profile->summed && i-- > 1;)
        if (cell_is_numeric(row->cells[i]))
            profile->summed = i;
    if (profile->summed && profile->summed < row->count) {
        double amount = read_amount(row->cells[profile->summed]);
        profile->sum += amount;
        profile->subtotal += amount;
        profile->subtotal_count++;
        profile->is_serial =
            profile->count == 1 || (profile->is_serial && amount == profile->last_amount + 1);
        profile->last_amount = amount;
    }
}

static void restart_subtotal(RowProfile *profile) {
    profile->subtotal = 0;
    profile->subtotal_count = 0;
}

static bool has_numeric_keys(const RowProfile *profile) {
    return profile->count && profile->numeric_keys == profile->count;
}

/* Whether the row holds the sum of all the rows above it, or of those since the last total. */
static bool holds_sum(const RowProfile *profile, const CsvRow *row) {
    if (!profile->summed || profile->summed >= row->count || profile->count == PROFILED_ROWS ||
        !cell_has_digit(row->cells[profile->summed]))
        return false;
    double amount = read_amount(row->cells[profile->summed]);
    return is_close(amount, profile->sum, profile->count) ||
           is_close(amount, profile->subtotal, profile->subtotal_count);
}

/* Whether `lead` is like "Oslo Total" or "Total Oslo". */
static bool names_group(Slice lead, const char *group) {
    return *group && (cell_leading_word(lead, (const char *const[]){group, NULL}) ||
                      (cell_ends_with(lead, group) && lead.size > strlen(group) &&
                       lead.data[lead.size - strlen(group) - 1] == ' '));
}

/* Whether a row that holds the sum may do so by chance: it repeats the one row above it, is zero,
 * or is 3 after 1 and 2. */
static bool sum_may_be_chance(const Footer *footer, const CsvRow *row) {
    const RowProfile *profile = &footer->profile;
    if (footer->has_totals || names_group(first_filled_cell(row), footer->last_key))
        return false;
    return profile->count == 1 || profile->sum == 0 || profile->is_serial;
}

/* Whether the row leaves a column empty that all the first rows fill. */
static bool has_gap(const Footer *footer, const CsvRow *row) {
    for (size_t i = 0; i < smaller(footer->width, PROFILED_COLUMNS); i++)
        if (!(footer->profile.ever_empty >> i & 1) &&
            (i >= row->count || !cell_is_filled(row->cells[i])))
            return true;
    return false;
}

/* Whether a cell with letters is like "8 kg", "EUR 5" or "Count: 3", and not "C3" or "Line 1". */
static bool is_worded_amount(Slice cell) {
    cell = text_trim(cell);
    size_t size = 0;
    while (size < cell.size && !is_digit(cell.data[size]))
        size++;
    Slice before = slice_head(cell, size);
    if (size == cell.size || !cell_has_letter(before))
        return size < cell.size;
    if (slice_count(before, ':') || slice_count(before, '$'))
        return true;
    const char *space = memchr(before.data, ' ', before.size);
    return space && slice_between(before.data, space).size <= strlen("EUR");
}

/* Whether a cell after cell `lead` has text that is not an amount, which no total has. */
static bool has_other_text(const CsvRow *row, size_t lead) {
    for (size_t i = lead + 1; i < row->count; i++)
        if (cell_has_letter(row->cells[i]) && !is_worded_amount(row->cells[i]))
            return true;
    return false;
}

static RowKind judge_total(const Footer *footer, const CsvRow *row, TotalWording wording,
                           bool set_apart) {
    const RowProfile *profile = &footer->profile;
    size_t lead = first_filled_index(row);
    bool is_odd_key = has_numeric_keys(profile) && (lead == 0 || wording != TOTAL_IN_PHRASE);
    if (has_other_text(row, lead))
        return wording == TOTAL_SURE && is_odd_key ? ROW_NOTE_IF_LAST : ROW_DOUBTFUL;
    if (footer->width == 1)
        return is_odd_key || wording == TOTAL_SURE ? ROW_NOTE_IF_LAST : ROW_DOUBTFUL;
    bool gap = has_gap(footer, row);
    if (is_odd_key || (wording == TOTAL_SURE && gap))
        return ROW_TOTAL_OR_NOTE;
    bool has_sum = holds_sum(profile, row);
    if (has_sum && (gap || !sum_may_be_chance(footer, row)))
        return ROW_TOTAL_OR_NOTE;
    if (has_sum && wording != TOTAL_IN_PHRASE)
        return ROW_NOTE_IF_LAST;
    if (wording == TOTAL_IN_PHRASE)
        return gap && set_apart ? ROW_NOTE_IF_LAST : ROW_DOUBTFUL;
    bool has_amount = cells_count_filled(row->cells, row->count) > 1;
    /* Under columns without numbers, the amount is a count of the rows. */
    bool sum_is_unknown =
        profile->count == PROFILED_ROWS || !profile->summed || footer->lacks_amount;
    if (wording == TOTAL_SURE || set_apart || (has_amount && (gap || sum_is_unknown)))
        return ROW_NOTE_IF_LAST;
    return has_amount ? ROW_LIKE_TOTAL : ROW_DOUBTFUL;
}

/* Whether the cell is a line drawn under the table, such as "-----". */
static bool is_rule(Slice cell) {
    return cell.size > 2 && strchr("-=_*", *cell.data) &&
           slice_count(cell, *cell.data) == cell.size;
}

/* Judges a row that is one cell, or one sentence that the separator has split. */
static RowKind judge_text(const Footer *footer, const CsvRow *row, bool set_apart) {
    const RowProfile *profile = &footer->profile;
    Slice lead = first_filled_cell(row);
    size_t words = cell_count_words(lead);
    if (!cell_has_letter(lead))
        return is_rule(lead) && footer->width > 1 ? ROW_NOTE_IF_LAST : ROW_PLAIN;
    if (words == 1 && cell_has_digit(lead))
        return ROW_PLAIN;
    bool is_odd_key = has_numeric_keys(profile) && first_filled_index(row) == 0;
    if (wording_is_end_mark(lead) && (is_odd_key || (footer->width > 1 && !profile->alone)))
        return ROW_NOTE_IF_LAST;
    bool is_longer = words > profile->max_key_words + 1;
    if (footer->width == 1 || is_spaced(row)) {
        if ((is_odd_key && words > 1) || (is_longer && set_apart))
            return ROW_NOTE_IF_LAST;
        return is_longer ? ROW_DOUBTFUL : ROW_PLAIN;
    }
    /* Where other rows have only a key, so may one whose key is long. */
    bool is_usual = !is_longer || (profile->alone && !set_apart && !cell_ends_with(lead, "."));
    if (!has_gap(footer, row) && row->count > 1 && is_usual && !is_odd_key)
        return ROW_DOUBTFUL;
    bool is_sentence = is_longer && (words > 3 || row->count == 1 || cell_ends_with(lead, "."));
    if (is_sentence || (words > 1 && (set_apart || is_odd_key)) || (set_apart && is_odd_key))
        return ROW_NOTE_IF_LAST;
    return ROW_DOUBTFUL;
}

/* Whether `cell` is what a spreadsheet shows for a formula that failed, such as #N/A or #REF!. */
static bool is_formula_error(Slice cell) {
    return slice_is(cell, "#N/A") || cell_ends_with(cell, "!") || cell_ends_with(cell, "?") ||
           cell_ends_with(cell, "##");
}

static RowKind judge(const Footer *footer, const CsvRow *row, bool after_blank) {
    const RowProfile *profile = &footer->profile;
    Slice lead = first_filled_cell(row);
    if (*lead.data == '#' && !footer->read->spec->file.comment.text && cell_count_words(lead) == 1)
        return is_formula_error(lead) ? ROW_PLAIN : ROW_DOUBTFUL;
    bool is_alone = cells_count_filled(row->cells, row->count) == 1;
    bool is_text = is_alone || (!profile->spaced && is_spaced(row));
    bool has_word = word_starts_may_match(&footer->starts, lead);
    if ((has_word || is_text) && wording_is_note(lead)) {
        if (is_alone && footer->width > 1)
            return ROW_TOTAL_OR_NOTE;
        bool fills_columns = footer->width > 2 && row->count == footer->width;
        bool is_odd_key = cell_ends_with(lead, ":") ? !profile->colon_keys
                                                    : profile->max_key_words < 2 && !fills_columns;
        bool is_odd = is_text || is_odd_key || has_gap(footer, row);
        return profile->count && is_odd ? ROW_NOTE_IF_LAST : ROW_DOUBTFUL;
    }
    /* A blank row sets nothing apart in a table that has many of them. */
    bool set_apart = footer->held_count || footer->after_total ||
                     (after_blank && 2 * profile->after_blank < larger(profile->count, 2) - 1);
    if (profile->count == 0)
        return is_alone && footer->width > 1 && !cell_has_digit(lead) ? ROW_DOUBTFUL : ROW_PLAIN;
    TotalWording wording = has_word ? wording_of_total(lead) : TOTAL_NONE;
    RowKind kind = wording == TOTAL_NONE ? ROW_PLAIN : judge_total(footer, row, wording, set_apart);
    if (kind != ROW_PLAIN && kind != ROW_DOUBTFUL)
        return kind;
    if (has_word && wording_starts_note(lead)) {
        bool is_odd = set_apart && (has_gap(footer, row) || cell_count_words(lead) > 1);
        if (has_numeric_keys(profile) || is_odd)
            return ROW_NOTE_IF_LAST;
        kind = ROW_DOUBTFUL;
    }
    RowKind as_text = is_text ? judge_text(footer, row, set_apart) : ROW_PLAIN;
    return as_text == ROW_PLAIN ? kind : as_text;
}

static bool repeats_header(const Footer *footer, const CsvRow *row) {
    if (footer->header.numbered || cells_filled_width(row->cells, row->count) != footer->width)
        return false;
    for (size_t i = 0; i < footer->width; i++)
        if (!slice_equal(text_trim_invisible(row->cells[i]), footer->header.labels[i]))
            return false;
    return true;
}

static bool hold(Footer *footer, const CsvRow *row) {
    Slice *cells = arena_take(&footer->held_cells, row->count * sizeof *cells);
    if (!cells)
        return FAIL_MEMORY(footer->read->error);
    for (size_t i = 0; i < row->count; i++) {
        cells[i] = (Slice){arena_copy(&footer->held_cells, row->cells[i]), row->cells[i].size};
        if (!cells[i].data)
            return FAIL_MEMORY(footer->read->error);
    }
    footer->held[footer->held_count++] =
        (CsvRow){.cells = cells, .count = row->count, .line = row->line, .text = SLICE("")};
    return true;
}

static void forget_held(Footer *footer) {
    if (footer->held_count)
        arena_empty(&footer->held_cells);
    footer->held_count = 0;
}

static bool send_held(Footer *footer) {
    for (size_t i = 0; i < footer->held_count; i++) {
        add_to_profile(&footer->profile, &footer->held[i], false);
        if (!footer->sink.take(footer->sink.context, &footer->held[i], true))
            return false;
    }
    forget_held(footer);
    return true;
}

static void skip_held(Footer *footer) {
    for (size_t i = 0; i < footer->held_count; i++)
        skip_row(footer, &footer->held[i], "a total or a note");
    forget_held(footer);
}

bool footer_take_row(Footer *footer, const CsvRow *row, bool after_blank) {
    if (footer->is_off)
        return footer->sink.take(footer->sink.context, row, false);
    if (repeats_header(footer, row)) {
        skip_held(footer);
        skip_row(footer, row, "the header again");
        restart_subtotal(&footer->profile);
        footer->after_total = false;
        return true;
    }
    RowKind kind = row->text.size > MAX_NOTE_SIZE ? ROW_PLAIN : judge(footer, row, after_blank);
    if (kind == ROW_TOTAL_OR_NOTE) {
        skip_row(footer, row, "a total or a note");
        restart_subtotal(&footer->profile);
        footer->after_total = footer->has_totals = true;
        return true;
    }
    if (kind == ROW_NOTE_IF_LAST && footer->held_count < MAX_HELD_ROWS)
        return hold(footer, row);
    if (!send_held(footer))
        return false;
    footer->after_total = false;
    footer->kept_total_line = kind == ROW_LIKE_TOTAL ? row->line : 0;
    add_to_profile(&footer->profile, row, after_blank);
    Slice key = slice_head(text_trim(row->cells[0]), sizeof footer->last_key - 1);
    memcpy(footer->last_key, key.data, key.size);
    footer->last_key[key.size] = '\0';
    return footer->sink.take(footer->sink.context, row, kind != ROW_PLAIN);
}

void footer_finish(Footer *footer) {
    const Warnings *warnings = footer->read->warnings;
    if (footer->kept_total_line && footer->profile.count < PROFILED_ROWS)
        send_warning(warnings, (Place){footer->file, footer->kept_total_line, 0},
                     "this row is named like a total, but does not hold the sum of the rows above, "
                     "so it is not skipped as one; set comment to none if that is right");
    skip_held(footer);
    if (footer->skipped > MAX_WARNINGS)
        send_warning(warnings, (Place){footer->file, footer->last_skipped_line, 0},
                     "skipped %zu more lines that seem to be comments, totals, notes or headers, "
                     "the last of them here",
                     footer->skipped - MAX_WARNINGS);
}
