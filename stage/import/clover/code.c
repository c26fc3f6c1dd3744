#include "import/clover/code.h"

#include "base/text.h"

enum { MAX_NESTING = 100, MAX_SHOWN = 80 };

static size_t word_size(const char *text) {
    size_t size = 0;
    while (is_digit(text[size]) || text[size] == '_' || (unsigned char)text[size] >= 0x80 ||
           ((text[size] | 0x20) >= 'a' && (text[size] | 0x20) <= 'z'))
        size++;
    return size;
}

/* The longest forms are $in.0.name and $record.name. A method may follow either. */
static size_t field_size(const char *text) {
    if (text[1] == '{')
        return strchr(text, '}') ? strcspn(text, "}") + 1 : 0;
    size_t size = 1 + word_size(text + 1);
    for (int parts = starts(text, "$in.") || starts(text, "$out.") ? 2 : 1;
         parts && text[size] == '.'; parts--) {
        size_t part = text[size + 1] == '*' ? 1 : word_size(text + size + 1);
        if (part == 0 || text[size + 1 + part] == '(')
            break;
        size += 1 + part;
    }
    return size;
}

static size_t string_size(const char *text) {
    if (starts(text, "\"\"\"")) {
        const char *end = strstr(text + 3, "\"\"\"");
        return end ? (size_t)(end + 3 - text) : 0;
    }
    size_t size = 1;
    for (; text[size] && text[size] != *text; size++)
        size += text[size] == '\\' && text[size + 1];
    return text[size] ? size + 1 : 0;
}

/* 0 if the token is never closed. */
static size_t token_size(const char *text) {
    static const char *const pairs[] = {"==", "!=", "<>", "<=", ">=", "=<", "=>", "&&", "||",
                                        ":=", "+=", "-=", "*=", "/=", "%=", "++", "--"};
    if (*text == '"' || *text == '\'')
        return string_size(text);
    if (*text == '$')
        return field_size(text);
    size_t size = word_size(text);
    if (is_digit(*text) && text[size] == '.' && is_digit(text[size + 1]))
        return size + 1 + word_size(text + size + 1);
    for (size_t i = 0; size == 0 && i < COUNT_OF(pairs); i++)
        size = starts(text, pairs[i]) ? 2 : 0;
    return size ? size : 1;
}

static void read_tokens(ImportContext *import, const char *text, Code *code) {
    VECTOR(Slice) tokens = {0};
    size_t depth = 0, size = 1;
    for (; size && *(text += strspn(text, " \t\r\n\f")); text += size) {
        if (starts(text, "//")) {
            size = strcspn(text, "\n");
        } else if (starts(text, "/*")) {
            size = strstr(text + 2, "*/") ? (size_t)(strstr(text + 2, "*/") + 2 - text) : 0;
        } else if ((size = token_size(text))) {
            /* In `record.*=`, the star belongs to the record. */
            size -= starts(text, "*=") && tokens.count && slice_is(VECTOR_LAST(tokens), ".");
            ADD(import, tokens, (Slice){text, size});
            depth += strchr("([{", *text) != NULL;
            depth -= strchr(")]}", *text) != NULL;
        }
    }
    code->tokens = (CodeTokens){tokens.items, tokens.count};
    code->is_whole = size && depth == 0;
}

static Slice take_word(const char **words) {
    Slice word = {*words, strcspn(*words, " ")};
    *words += word.size + ((*words)[word.size] != '\0');
    return word;
}

bool code_is(CodeTokens tokens, size_t index, const char *words) {
    while (tokens.items && index < tokens.count && *words)
        if (slice_equal(take_word(&words), tokens.items[index]))
            return true;
    return false;
}

CodeTokens code_part(CodeTokens tokens, size_t start, size_t end) {
    end = smaller(end, tokens.count);
    return start < end ? (CodeTokens){tokens.items + start, end - start} : (CodeTokens){0};
}

size_t code_group_end(CodeTokens tokens, size_t open) {
    size_t depth = 0, at = open;
    do {
        depth += code_is(tokens, at, "( [ {");
        depth -= depth && code_is(tokens, at, ") ] }");
    } while (++at < tokens.count && depth);
    return smaller(at, tokens.count);
}

size_t code_find(CodeTokens tokens, const char *words) {
    size_t at = 0;
    while (at < tokens.count && !code_is(tokens, at, words))
        at = code_group_end(tokens, at);
    return at;
}

CodeTokens code_take(CodeTokens *tokens, const char *words) {
    size_t end = code_find(*tokens, words);
    CodeTokens taken = code_part(*tokens, 0, end);
    *tokens = code_part(*tokens, end + 1, tokens->count);
    return taken;
}

CodeTokens code_without_brackets(CodeTokens tokens) {
    for (size_t i = 0;
         i < MAX_NESTING && code_is(tokens, 0, "(") && code_group_end(tokens, 0) == tokens.count;
         i++)
        tokens = code_part(tokens, 1, tokens.count - 1);
    return tokens;
}

bool code_match(CodeTokens tokens, const char *pattern, CodeTokens *taken) {
    size_t at = 0;
    while (*pattern) {
        Slice word = take_word(&pattern);
        size_t start = at;
        if (slice_is(word, "@@")) {
            Slice next = {pattern, strcspn(pattern, " ")};
            while (at < tokens.count && !slice_equal(tokens.items[at], next))
                at = code_group_end(tokens, at);
        } else if (at == tokens.count ||
                   (!slice_equal(tokens.items[at++], word) && !slice_is(word, "@"))) {
            return false;
        }
        if (taken && *word.data == '@')
            *taken++ = code_part(tokens, start, at);
    }
    return at == tokens.count;
}

const char *code_shown(ImportContext *import, CodeTokens tokens) {
    Buffer *out = import_buffer(import);
    for (size_t i = 0; i < tokens.count && out->size <= MAX_SHOWN; i++) {
        if (i && slice_end(tokens.items[i - 1]) != tokens.items[i].data)
            buffer_add_byte(out, ' ');
        buffer_add(out, tokens.items[i]);
    }
    if (out->size > MAX_SHOWN) {
        out->size = text_whole_characters(slice_head(buffer_slice(out), MAX_SHOWN)).size;
        buffer_add_text(out, "...");
    }
    return import_replace(import, import_text(import, out), "\n", " ");
}

typedef struct {
    ImportContext *import;
    size_t depth;
} Parser;

static void take_statement(Parser *parser, CodeTokens *rest, Statements *list);

static Statements parse_all(Parser *parser, CodeTokens tokens) {
    Statements list = {0};
    while (tokens.count)
        take_statement(parser, &tokens, &list);
    return list;
}

/* The index of the statement's ; or of the brace of its body. A brace after = or ] opens a list. */
static size_t head_size(CodeTokens tokens) {
    size_t at = 0;
    while (at < tokens.count && !code_is(tokens, at, ";") &&
           (!code_is(tokens, at, "{") || (at && code_is(tokens, at - 1, "= ]"))))
        at = code_group_end(tokens, at);
    return at;
}

/* A statement that is nested too deeply has no body, and so is never understood. */
static void take_statement(Parser *parser, CodeTokens *rest, Statements *list) {
    Statement *statement = import_alloc(parser->import, sizeof *statement);
    bool may_nest = ++parser->depth < MAX_NESTING;
    bool is_if = may_nest && code_is(*rest, 0, "if") && code_is(*rest, 1, "(");
    size_t size = is_if ? code_group_end(*rest, 1) : head_size(*rest);
    size_t end = is_if ? size : code_group_end(*rest, size);
    statement->has_body = is_if || (may_nest && code_is(*rest, size, "{"));
    statement->tokens = code_part(*rest, 0, may_nest ? size : end);
    if (statement->has_body && !is_if)
        statement->body = parse_all(parser, code_part(*rest, size + 1, end - 1));
    *rest = code_part(*rest, end, rest->count);
    if (is_if)
        take_statement(parser, rest, &statement->body);
    if (is_if && code_is(*rest, 0, "else")) {
        *rest = code_part(*rest, 1, rest->count);
        take_statement(parser, rest, &statement->otherwise);
    }
    parser->depth--;
    if (statement->tokens.count || statement->has_body)
        ADD(parser->import, *list, statement);
}

Code code_parse(ImportContext *import, const char *text) {
    Code code = {0};
    read_tokens(import, text, &code);
    code.statements = parse_all(&(Parser){.import = import}, code.tokens);
    FOR_EACH (statement, code.statements)
        code.is_java |= code_find((*statement)->tokens, "class") < (*statement)->tokens.count;
    return code;
}
