/* The text is parsed until its shape is known, and kept in a Spool meanwhile. It is then parsed
 * from its start again, for its rows. */
#include "source/json/json_table.h"

#include "source/json/json_rows.h"
#include "source/json/json_start.h"

/* The name of a setting that is given and only CSV has a use for, or NULL. */
static const char *find_csv_setting(const FileSpec *file) {
    if (file->separator.text)
        return "separator";
    if (file->quote.text)
        return "quote";
    if (file->escape.text)
        return "escape";
    if (file->comment.text)
        return "comment";
    return file->skip_rows.value ? "skipRows" : NULL;
}

bool json_table_recognise(const Decoder *decoder, const SourceRead *read) {
    return starts_as_json(decoder_window(decoder), find_csv_setting(&read->spec->file) != NULL);
}

/* Feeds the decoder's window to `parser`. */
static bool feed_window(const Decoder *decoder, JsonParser *parser) {
    return json_parser_feed(parser, decoder_window(decoder), decoder->ended && !decoder->broken) &&
           (!decoder->broken || decoder_check_end(decoder, json_parser_last_line(parser)));
}

/* Moves to `seen` all that it reads before the decoder's current window. */
static bool find_shape(Decoder *decoder, const SourceRead *read, Place start, Spool *seen,
                       JsonShape *shape) {
    ShapeSurvey survey = {0};
    JsonParser parser;
    json_parser_init(&parser, read, start, shape_survey_take, &survey);
    bool ok = feed_window(decoder, &parser);
    while (ok && !survey.is_done && !decoder->ended)
        ok = spool_add(seen, decoder_window(decoder), read->error) &&
             decoder_advance(decoder, decoder->ready) && feed_window(decoder, &parser);
    json_parser_free(&parser);
    return ok && shape_survey_decide(&survey, read, start.file, shape);
}

static bool feed_piece(void *parser, Slice text) {
    return json_parser_feed(parser, text, false);
}

static bool read_rows(Decoder *decoder, const SourceRead *read, Place start, Spool *seen,
                      JsonShape shape) {
    JsonRows rows;
    json_rows_init(&rows, read, start, shape);
    bool ok = spool_play(seen, (Sink){feed_piece, &rows.parser}, read->error) &&
              feed_window(decoder, &rows.parser);
    spool_free(seen);
    while (ok && !decoder->ended)
        ok = decoder_advance(decoder, decoder->ready) && feed_window(decoder, &rows.parser);
    ok = ok && json_rows_send(&rows);
    json_rows_free(&rows);
    return ok;
}

bool json_table_read(Decoder *decoder, const SourceRead *read) {
    Place start = {decoder->source.name, decoder->source.first_line, 1};
    const char *setting = find_csv_setting(&read->spec->file);
    if (setting)
        return FAIL_TABLE(read->error, (Place){.file = start.file},
                          "the table is JSON, but %s is a setting for CSV; leave it out", setting);
    Spool seen = {0};
    JsonShape shape;
    bool ok = find_shape(decoder, read, start, &seen, &shape) &&
              read_rows(decoder, read, start, &seen, shape);
    spool_free(&seen);
    return ok || fail_as_table(read->error, start.file);
}
