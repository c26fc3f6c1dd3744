#include "source/csv/footer_words.h"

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

TotalWording wording_of_total(Slice cell) {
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

bool wording_starts_note(Slice cell) {
    return cell_leading_word(cell, notes) > 0;
}

/* "(3 rows)", "3 rows affected" or "3 rows selected." */
static bool is_row_count(Slice cell) {
    if (cell.size > 2 && *cell.data == '(' && slice_end(cell)[-1] == ')')
        cell = (Slice){cell.data + 1, cell.size - 2};
    return text_take_digits(&cell).size && slice_starts(cell, SLICE(" ")) &&
           cell_leading_word(slice_from(cell, 1), counted);
}

bool wording_is_note(Slice cell) {
    Slice after = slice_from(cell, cell_leading_word(cell, notes));
    if (after.size < cell.size && (slice_starts(after, SLICE(": ")) || slice_is(after, ":")))
        return true;
    /* The last two end a PostgreSQL dump and a DOS file. */
    return is_row_count(cell) || slice_is(cell, "```") || slice_starts(cell, SLICE("© ")) ||
           slice_is(cell, "\\.") || slice_is(cell, "\x1A");
}

bool wording_is_end_mark(Slice cell) {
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

void word_starts_init(WordStarts *starts) {
    *starts = (WordStarts){0};
    add_words(starts, sure_totals);
    add_words(starts, totals);
    add_words(starts, notes);
    starts->has[word_start_hash("© ")] = true;
}
