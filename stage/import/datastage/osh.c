#include "import/datastage/osh.h"

#include "base/text.h"
#include "import/job_files.h"

/* `at` is at the opening quote. Returns the closing one, or NULL. */
static const char *quote_end(const char *at) {
    char quote = *at;
    for (at++; *at && *at != quote; at++)
        at += *at == '\\' && at[1];
    return *at ? at : NULL;
}

static const char *group_end(const char *at) {
    for (size_t depth = 0; at && *at; at++) {
        if (*at == '\'' && !(at = quote_end(at)))
            break;
        depth += strchr("([{", *at) != NULL;
        if (strchr(")]}", *at) && --depth == 0)
            return at;
    }
    return NULL;
}

/* Decodes \\ and \'. Other backslashes stay, for paths and for '\t'. */
static const char *unquote(ImportContext *import, Slice text) {
    Buffer *out = import_buffer(import);
    for (size_t at = 0; at < text.size; at++) {
        at += text.data[at] == '\\' && at + 1 < text.size && strchr("\\'", text.data[at + 1]);
        buffer_add_byte(out, text.data[at]);
    }
    return import_text(import, out);
}

Tokens osh_tokens(ImportContext *import, const char *text, Place place) {
    Tokens tokens = {0};
    for (const char *start = text; *(text += strspn(text, " \t\n"));) {
        if (strchr("'\"([{", *text)) {
            bool quoted = *text == '\'' || *text == '"';
            const char *end = quoted ? quote_end(text) : group_end(text);
            if (!end) {
                place.line += slice_count(slice_between(start, text), '\n');
                REFUSE(import, place, "the script is cut short: this %c is never closed", *text);
            }
            Slice inside = slice_between(text + 1, end);
            ADD(import, tokens,
                quoted ? (Token){TOKEN_QUOTED, unquote(import, inside)}
                       : (Token){*text, import_copy(import, inside)});
            text = end + 1;
        } else if (strchr(";,=:", *text)) {
            ADD(import, tokens, (Token){*text, ""});
            text++;
        } else {
            Slice word = {text, strcspn(text, " \t\n'([{;,=:")};
            ADD(import, tokens, (Token){TOKEN_WORD, import_copy(import, word)});
            text += word.size;
        }
    }
    return tokens;
}

Tokens osh_take(Tokens *tokens, char separator) {
    Tokens taken = {tokens->items, 0, 0};
    while (taken.count < tokens->count && tokens->items[taken.count].kind != separator)
        taken.count++;
    size_t used = smaller(taken.count + 1, tokens->count);
    if (used)
        *tokens = (Tokens){tokens->items + used, tokens->count - used, 0};
    return taken;
}

const char *osh_at(Tokens tokens, size_t index, char kind) {
    return index < tokens.count && tokens.items[index].kind == kind ? tokens.items[index].text
                                                                    : NULL;
}

/* A link is its port, as in 0< or 1>, an adapter in brackets, and a quoted name. */
static Links parse_links(ImportContext *import, const char *text, Place place, bool *ended) {
    Tokens tokens = osh_tokens(import, text, place);
    Links links = {0};
    for (size_t at = 0; at < tokens.count;) {
        if (osh_at(tokens, at, ';')) {
            *ended = true;
            break;
        }
        const char *port = osh_at(tokens, at++, TOKEN_WORD), *adapter = osh_at(tokens, at, '[');
        at += adapter != NULL;
        const char *name =
            or_else(osh_at(tokens, at, TOKEN_QUOTED), osh_at(tokens, at, TOKEN_WORD));
        if (!port || !strpbrk(port, "<>") || !name)
            REFUSE(import, place,
                   "the script is cut short or malformed: link %zu here is not whole", links.count);
        ADD(import, links, (Link){name, or_else(adapter, ""), place});
        at++;
    }
    return links;
}

typedef struct {
    ImportContext *import;
    OshStages stages;
    bool ended; /* the last stage has had its ; */
} Parser;

/* A stage that is shown on its own often lacks the ; after its outputs. A rule of # signs, which is
 * an empty `heading`, stands before a stage. */
static void check_whole(const Parser *parser, Slice heading, Place place) {
    const OshStage *stage = parser->stages.count ? &VECTOR_LAST(parser->stages) : NULL;
    if (stage && !parser->ended && (stage->outputs.count == 0 || parser->stages.count > 1))
        REFUSE(parser->import, stage->place, "the script is cut short in the stage '%s'",
               stage->name);
    if (stage && slice_starts(SLICE("STAGE"), heading))
        REFUSE(parser->import, place, "the script is cut short at the start of a stage");
}

static void start_stage(Parser *parser, const char *name, Place place) {
    ADD(parser->import, parser->stages, (OshStage){name, "", "", .place = place});
    parser->ended = false;
}

static void take_section(Parser *parser, Slice heading, const char *body, Place place) {
    ImportContext *import = parser->import;
    if (slice_starts(heading, SLICE("STAGE:"))) {
        start_stage(parser, import_copy(import, text_trim(slice_from(heading, strlen("STAGE:")))),
                    place);
        return;
    }
    if (slice_is(heading, "Operator") && (parser->stages.count == 0 || parser->ended))
        start_stage(parser, parser->stages.count ? VECTOR_LAST(parser->stages).name : "lookup",
                    place);
    if (parser->stages.count == 0)
        return;
    OshStage *stage = &VECTOR_LAST(parser->stages);
    Slice text = text_trim(slice_of(body));
    place.line++;
    if (slice_is(heading, "Inputs"))
        stage->inputs = parse_links(import, body, place, &parser->ended);
    else if (slice_is(heading, "Outputs"))
        stage->outputs = parse_links(import, body, place, &parser->ended);
    else if (slice_is(heading, "Operator"))
        stage->operation = import_copy(import, text);
    else if (slice_is(heading, "Operator options"))
        stage->options = body;
    parser->ended |= text.size && slice_end(text)[-1] == ';';
}

OshStages osh_parse(ImportContext *import, const char *text, Place place) {
    Parser parser = {.import = import};
    Buffer *body = import_buffer(import);
    Slice heading = SLICE("");
    for (Place start = place;; place.line++) {
        bool is_last = !*text;
        Slice line = take_line(&text), bare = text_trim(line);
        if (!is_last && !slice_starts(bare, SLICE("##"))) {
            buffer_add(body, slice_starts(bare, SLICE("# ")) ? SLICE("") : line);
            buffer_add_byte(body, '\n');
            continue;
        }
        take_section(&parser, heading, import_text(import, body), start);
        if (is_last) {
            check_whole(&parser, heading, start);
            return parser.stages;
        }
        heading = text_trim(slice_from(bare, strspn(bare.data, "#")));
        start = place;
    }
}
