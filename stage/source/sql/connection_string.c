#include "source/sql/connection_string.h"

#include "base/text.h"

#include <ctype.h>
#include <odbcinst.h>

enum { MAX_INI_VALUE_SIZE = 1024 };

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
    if (brace && brace + 1 == value.size)
        value = (Slice){value.data + 1, brace - 1};
    *attribute = (Attribute){whole, text_trim(slice_head(whole, named ? equals : 0)), value};
    *rest = slice_from(*rest, smaller(whole.size + 1, rest->size));
    return true;
}

static bool is_named(const Attribute *attribute, const char *name) {
    return slice_equal_caseless(attribute->name, slice_of(name));
}

/* Where `part` first stands in `text`, or `text.size`. */
static size_t find_caseless(Slice text, Slice part) {
    size_t at = 0;
    while (at < text.size &&
           !slice_equal_caseless(slice_head(slice_from(text, at), part.size), part))
        at++;
    return at;
}

static bool contains_caseless(Slice text, Slice part) {
    return find_caseless(text, part) < text.size;
}

Slice connection_string_attribute(Slice connection_string, const char *name) {
    for (Attribute attribute; next_attribute(&connection_string, &attribute);)
        if (is_named(&attribute, name))
            return attribute.value;
    return (Slice){NULL, 0};
}

/* An entry of one of unixODBC's files, kept in `room`. Empty if there is none. */
static Slice ini_value(const char *file, Slice section, const char *name,
                       char room[MAX_INI_VALUE_SIZE]) {
    char terminated[MAX_INI_VALUE_SIZE] = "";
    if (section.size == 0 || section.size >= sizeof terminated)
        return SLICE("");
    memcpy(terminated, section.data, section.size);
    *room = '\0';
    SQLGetPrivateProfileString(terminated, name, "", room, MAX_INI_VALUE_SIZE, file);
    return slice_of(room);
}

static Slice string_of(const SqlSpec *spec) {
    return slice_of(spec->connection_string.text ? spec->connection_string.text : "");
}

static Slice setting(const SqlSpec *spec, const char *name, char room[MAX_INI_VALUE_SIZE]) {
    Slice value = connection_string_attribute(string_of(spec), name);
    if (value.size)
        return value;
    return ini_value("odbc.ini", connection_string_attribute(string_of(spec), "DSN"), name, room);
}

bool connection_string_add_setting(Buffer *out, const SqlSpec *spec, const char *name) {
    char room[MAX_INI_VALUE_SIZE];
    Slice value = setting(spec, name, room);
    buffer_add(out, value);
    return value.size > 0;
}

static Slice base_name(Slice path) {
    const char *slash = memrchr(path.data, '/', path.size);
    return slash ? slice_between(slash + 1, slice_end(path)) : path;
}

Driver connection_string_driver(const SqlSpec *spec) {
    static const char *const libraries[] = {[DRIVER_SQLITE] = "sqlite",
                                            [DRIVER_POSTGRESQL] = "psqlodbc",
                                            [DRIVER_MARIADB] = "maodbc",
                                            [DRIVER_FREETDS] = "tdsodbc"};
    char name_room[MAX_INI_VALUE_SIZE], library_room[MAX_INI_VALUE_SIZE];
    Slice name = setting(spec, "Driver", name_room);
    Slice library = ini_value("odbcinst.ini", name, "Driver", library_room);
    Slice file = base_name(library.size ? library : name);
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (libraries[i] && contains_caseless(file, slice_of(libraries[i])))
            return (Driver)i;
    return DRIVER_OTHER;
}

/* `uri` is what follows "file:". */
static void add_uri_path(Buffer *out, Slice uri) {
    Slice path = slice_head(uri, find_any(uri, 0, "?#"));
    if (slice_starts(path, SLICE("//")))
        path = slice_from(path, find_any(path, 2, "/"));
    for (size_t at = 0; at < path.size; at++) {
        bool escaped = path.data[at] == '%' && at + 2 < path.size &&
                       isxdigit((unsigned char)path.data[at + 1]) &&
                       isxdigit((unsigned char)path.data[at + 2]);
        if (!escaped) {
            buffer_add_byte(out, path.data[at]);
            continue;
        }
        char digits[] = {path.data[at + 1], path.data[at + 2], '\0'};
        buffer_add_byte(out, (char)strtol(digits, NULL, 16));
        at += 2;
    }
}

bool connection_string_add_database_file(Buffer *out, const SqlSpec *spec) {
    if (connection_string_driver(spec) != DRIVER_SQLITE)
        return false;
    char room[MAX_INI_VALUE_SIZE];
    Slice name = setting(spec, "Database", room), scheme = SLICE("file:");
    size_t start = out->size;
    if (!slice_starts(name, scheme))
        buffer_add(out, name);
    else if (!slice_find(name, SLICE("mode=memory")))
        add_uri_path(out, slice_from(name, scheme.size));
    if (slice_is(slice_from(buffer_slice(out), start), ":memory:"))
        out->size = start;
    return out->size > start || out->failed;
}

/* Takes one value off libpq's list of NAME=VALUE, with its quotes and backslashes. */
static Slice take_libpq_value(Slice *rest) {
    bool quoted = slice_starts(*rest, SLICE("'"));
    size_t end = quoted;
    while (end < rest->size && (quoted ? rest->data[end] != '\'' : !is_xml_space(rest->data[end])))
        end += rest->data[end] == '\\' ? 2 : 1;
    end = smaller(end, rest->size);
    Slice value = slice_from(slice_head(*rest, end), quoted);
    *rest = slice_from(*rest, smaller(end + 1, rest->size));
    return value;
}

/* The value of `name` among libpq's options in the attribute pqopt; or empty. */
static Slice libpq_option(Slice string, const char *name) {
    Slice rest = connection_string_attribute(string, "pqopt"), found = SLICE("");
    for (size_t equals; (equals = find_any(rest, 0, "=")) < rest.size;) {
        Slice own_name = text_trim(slice_head(rest, equals));
        rest = text_trim(slice_from(rest, equals + 1));
        Slice value = take_libpq_value(&rest);
        if (slice_is(own_name, name))
            found = value;
    }
    return found;
}

static void add_part(Buffer *out, const char *label, Slice value) {
    if (value.size == 0)
        return;
    buffer_format(out, "%s=", label);
    buffer_add(out, value);
    buffer_add_byte(out, ';');
}

/* What `commands` set search_path to, up to one of the bytes in `ends`. */
static Slice search_path_in(Slice commands, const char *ends) {
    Slice name = SLICE("search_path");
    size_t at = find_caseless(commands, name);
    if (at == commands.size)
        return SLICE("");
    Slice rest = text_trim(slice_from(commands, at + name.size));
    if (slice_equal_caseless(slice_head(rest, 3), SLICE("to ")))
        rest = slice_from(rest, 3);
    else if (slice_starts(rest, SLICE("=")))
        rest = slice_from(rest, 1);
    rest = text_trim(rest);
    return text_trim(slice_head(rest, find_any(rest, 0, ends)));
}

static void add_server_identity(Buffer *out, const SqlSpec *spec) {
    static const struct {
        const char *label, *libpq_name, *names[7];
    } parts[] = {
        {"dsn", "service", {"DSN", "FileDSN"}},
        {"server", "host", {"Server", "Servername", "Host", "Hostname", "Address", "Addr"}},
        {"address", "hostaddr", {"Instance"}},
        {"port", "port", {"Port"}},
        {"socket", "", {"Socket"}},
        {"database", "dbname", {"Database", "DB", "DBQ"}},
        {"schema", "", {"Schema", "CurrentSchema", "SearchPath"}},
        {"user", "user", {"UID", "User", "Username"}},
    };
    Slice string = string_of(spec);
    /* All that follows a brace that is never closed may be a password, so it is cut off. */
    Slice rest = string;
    for (Attribute attribute; next_attribute(&rest, &attribute);)
        if (slice_starts(attribute.value, SLICE("{")) && !closing_brace(attribute.value) &&
            slice_end(attribute.value) == slice_end(text_trim(attribute.whole)))
            string = slice_head(string, (size_t)(attribute.whole.data - string.data));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        bool is_user = strcmp(parts[i].label, "user") == 0;
        Slice value = is_user && spec->user.text ? slice_of(spec->user.text) : SLICE("");
        for (const char *const *name = parts[i].names; *name && value.size == 0; name++)
            value = connection_string_attribute(string, *name);
        /* An address may be written as user:password@host. */
        const char *at_sign = value.size && !is_user ? memrchr(value.data, '@', value.size) : NULL;
        if (at_sign)
            value = slice_between(at_sign + 1, slice_end(value));
        add_part(out, parts[i].label, value);
        if (*parts[i].libpq_name)
            add_part(out, parts[i].label, libpq_option(string, parts[i].libpq_name));
    }
    add_part(out, "schema", search_path_in(libpq_option(string, "options"), " "));
    add_part(out, "schema",
             search_path_in(connection_string_attribute(string, "ConnSettings"), ";"));
}

void connection_string_add_identity(Buffer *out, const SqlSpec *spec) {
    Buffer path = {0};
    if (connection_string_add_database_file(&path, spec))
        buffer_add(out, base_name(buffer_slice(&path)));
    else
        add_server_identity(out, spec);
    out->failed |= path.failed;
    buffer_free(&path);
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

/* Whether `spec` overrides the attribute, which is then left out: drivers differ on whether the
 * first or the last of two attributes counts. */
static bool is_replaced(const Attribute *attribute, const SqlSpec *spec) {
    return (spec->user.text && (is_named(attribute, "UID") || is_named(attribute, "Username"))) ||
           (spec->password.text && (is_named(attribute, "PWD") || is_named(attribute, "Password")));
}

void connection_string_add_whole(Buffer *out, const SqlSpec *spec) {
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

/* How many bytes of `message`, from `at`, give away part of `secret`. A few letters inside a longer
 * word match by chance, and masking them would reveal that they are in the secret. */
static size_t revealed(Slice message, size_t at, Slice secret) {
    enum { MIN_RECOGNISABLE = 5 };
    size_t longest = 0;
    for (size_t from = 0; from < secret.size; from++) {
        bool starts = is_word_edge(message, at) && is_word_edge(secret, from), has_word = false;
        size_t most = smaller(message.size - at, secret.size - from);
        for (size_t size = 1;
             size <= most && message.data[at + size - 1] == secret.data[from + size - 1]; size++) {
            has_word |= is_word_byte(secret.data[from + size - 1]) || size == secret.size;
            if (size >= MIN_RECOGNISABLE ||
                (starts && has_word && is_word_edge(message, at + size) &&
                 is_word_edge(secret, from + size)))
                longest = larger(longest, size);
        }
    }
    return longest;
}

/* One attribute can hold others: pqopt={sslpassword=...}. */
static bool is_secret(const Attribute *attribute) {
    static const char *const marks[] = {"pwd",   "passw",     "passphrase", "secret",
                                        "token", "accesskey", "apikey",     "credential"};
    Slice names = memchr(attribute->value.data, '=', attribute->value.size) ? attribute->whole
                                                                            : attribute->name;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (contains_caseless(names, slice_of(marks[i])))
            return true;
    return false;
}

bool connection_string_has_secret(Slice connection_string) {
    for (Attribute attribute; next_attribute(&connection_string, &attribute);) {
        size_t at_sign = find_any(attribute.value, find_any(attribute.value, 0, ":"), "@");
        if (is_secret(&attribute) || at_sign < attribute.value.size)
            return true;
    }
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

static size_t revealed_of_any(Slice message, size_t at, const SqlSpec *spec, Slice dsn_password) {
    size_t longest = revealed(message, at, dsn_password);
    if (spec->password.text)
        longest = larger(longest, revealed(message, at, slice_of(spec->password.text)));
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

void connection_string_add_masked(Buffer *out, Slice message, const SqlSpec *spec) {
    char room[MAX_INI_VALUE_SIZE];
    Slice source = connection_string_attribute(string_of(spec), "DSN");
    Slice dsn_password = ini_value("odbc.ini", source, "Password", room);
    if (dsn_password.size == 0)
        dsn_password = ini_value("odbc.ini", source, "PWD", room);
    size_t hidden_end = 0;
    bool hiding = false;
    for (size_t at = 0; at < message.size; at++) {
        hidden_end = larger(hidden_end, at + revealed_of_any(message, at, spec, dsn_password));
        if (at >= hidden_end)
            buffer_add_byte(out, message.data[at]);
        else if (!hiding)
            buffer_add(out, SLICE("***"));
        hiding = at < hidden_end;
    }
}
