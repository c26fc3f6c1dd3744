#include "source/login.h"

#include "base/text.h"

/* One NAME=VALUE of a connection string. Text with no '=' is a value with no name. */
typedef struct {
    Slice whole, name, value;
} Attribute;

/* Where the value that `text` starts with has its closing brace, or 0 if it is not in braces. */
static size_t closing_brace(Slice text) {
    if (!slice_starts(text, SLICE("{")))
        return 0;
    for (size_t at = 1; at < text.size; at++) {
        if (slice_starts(slice_from(text, at), SLICE("}}")))
            at++;
        else if (text.data[at] == '}')
            return at;
    }
    return 0;
}

static size_t find_any(Slice text, size_t at, const char *bytes) {
    while (at < text.size && !strchr(bytes, text.data[at]))
        at++;
    return at;
}

static bool next_attribute(Slice *rest, Attribute *attribute) {
    if (rest->size == 0)
        return false;
    size_t equals = find_any(*rest, 0, "=;");
    bool named = equals < rest->size && rest->data[equals] == '=';
    size_t start = named ? equals + 1 : 0;
    while (start < rest->size && rest->data[start] == ' ')
        start++;
    size_t brace = closing_brace(slice_from(*rest, start));
    Slice whole = slice_head(*rest, find_any(*rest, start + brace, ";"));
    Slice value = text_trim(slice_from(whole, start));
    *attribute =
        (Attribute){whole, text_trim(slice_head(whole, named ? equals : 0)),
                    brace + 1 == value.size && brace ? (Slice){value.data + 1, brace - 1} : value};
    *rest = slice_from(*rest, smaller(whole.size + 1, rest->size));
    return true;
}

static bool is_named(const Attribute *attribute, const char *name) {
    return slice_equal_caseless(attribute->name, slice_of(name));
}

static bool contains_caseless(Slice text, Slice part) {
    for (size_t at = 0; at < text.size; at++)
        if (slice_equal_caseless(slice_head(slice_from(text, at), part.size), part))
            return true;
    return false;
}

Slice login_attribute(Slice connection_string, const char *name) {
    for (Attribute attribute; next_attribute(&connection_string, &attribute);)
        if (is_named(&attribute, name))
            return attribute.value;
    return (Slice){NULL, 0};
}

bool login_driver_is_sqlite(Slice driver) {
    return contains_caseless(driver, SLICE("sqlite"));
}

static bool is_word_byte(char byte) {
    return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') ||
           (signed char)byte < 0;
}

/* The value is put in braces if it has one of the `special` bytes. */
static void add_attribute(Buffer *out, const char *name, const char *value, const char *special) {
    if (!value)
        return;
    bool braces = strpbrk(value, special) != NULL;
    buffer_format(out, "%s=%s", name, braces ? "{" : "");
    for (; *value; value++)
        buffer_add(out, *value == '}' ? SLICE("}}") : (Slice){value, 1});
    buffer_add_text(out, braces ? "};" : ";");
}

/* Drivers differ on whether the first or the last of two attributes counts. */
static bool is_replaced(const Attribute *attribute, const SqlSpec *spec) {
    return (spec->user.text && (is_named(attribute, "UID") || is_named(attribute, "Username"))) ||
           (spec->password.text && (is_named(attribute, "PWD") || is_named(attribute, "Password")));
}

void login_add_string(Buffer *out, const SqlSpec *spec) {
    Slice rest = slice_of(spec->connection_string.text);
    for (Attribute attribute; next_attribute(&rest, &attribute);) {
        if (!text_trim(attribute.whole).size || is_replaced(&attribute, spec))
            continue;
        /* A long string may be written over several lines. */
        buffer_add(out, text_trim(attribute.whole));
        buffer_add_byte(out, ';');
    }
    /* PostgreSQL's driver takes braces for part of a user's name, and URL-decodes a password that
     * has none. */
    add_attribute(out, "UID", spec->user.text, ";{}");
    add_attribute(out, "PWD", spec->password.text, ";{}=%+ ");
}

static bool is_word_edge(Slice text, size_t at) {
    return at == 0 || at == text.size || !is_word_byte(text.data[at - 1]) ||
           !is_word_byte(text.data[at]);
}

/* How many bytes of `message` from `at` give away some of `secret`. A few letters inside a longer
 * word are chance, and hiding them would itself tell what they are. */
static size_t revealed(Slice message, size_t at, Slice secret) {
    enum { TELLING = 5 };
    size_t longest = 0;
    for (size_t from = 0; from < secret.size; from++) {
        bool starts = is_word_edge(message, at) && is_word_edge(secret, from), has_word = false;
        size_t most = smaller(message.size - at, secret.size - from);
        for (size_t size = 1;
             size <= most && message.data[at + size - 1] == secret.data[from + size - 1]; size++) {
            has_word |= is_word_byte(secret.data[from + size - 1]) || size == secret.size;
            if (size >= TELLING || (starts && has_word && is_word_edge(message, at + size) &&
                                    is_word_edge(secret, from + size)))
                longest = larger(longest, size);
        }
    }
    return longest;
}

/* One attribute can hold others: pqopt={sslpassword=...}. */
static bool is_secret(const Attribute *attribute) {
    static const char *const marks[] = {"pwd", "passw", "passphrase", "secret", "token"};
    Slice names = memchr(attribute->value.data, '=', attribute->value.size) ? attribute->whole
                                                                            : attribute->name;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (contains_caseless(names, slice_of(marks[i])))
            return true;
    return false;
}

static bool is_common(const Attribute *attribute) {
    static const char *const names[] = {"Driver", "DSN",      "Server", "Servername", "Host",
                                        "Port",   "Database", "UID",    "User",       "Username"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_named(attribute, names[i]))
            return true;
    return false;
}

static size_t revealed_of_any(Slice message, size_t at, const SqlSpec *spec) {
    size_t longest = spec->password.text ? revealed(message, at, slice_of(spec->password.text)) : 0;
    Slice rest = slice_of(spec->connection_string.text);
    bool after_secret = false;
    for (Attribute attribute; next_attribute(&rest, &attribute);) {
        /* What follows a password may be the rest of one that lacked its braces. */
        after_secret &= !is_common(&attribute);
        if (after_secret)
            longest = larger(longest, revealed(message, at, attribute.whole));
        if (is_secret(&attribute)) {
            longest = larger(longest, revealed(message, at, attribute.value));
            after_secret = true;
        }
    }
    return longest;
}

void login_add_masked(Buffer *out, Slice message, const SqlSpec *spec) {
    size_t hidden_end = 0;
    bool hiding = false;
    for (size_t at = 0; at < message.size; at++) {
        hidden_end = larger(hidden_end, at + revealed_of_any(message, at, spec));
        if (at >= hidden_end)
            buffer_add_byte(out, message.data[at]);
        else if (!hiding)
            buffer_add(out, SLICE("***"));
        hiding = at < hidden_end;
    }
}
