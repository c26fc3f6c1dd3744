#include "import/feed.h"

#include "base/text.h"

const char *type_named(const char *word) {
    if (is_one_of(word, "number numeric integer int long decimal bignumber float double sfloat "
                        "dfloat real bigint smallint int8 int16 int32 int64 uint8 uint16 uint32 "
                        "uint64"))
        return "number";
    return is_one_of(word, "date timestamp datetime") ? "date" : "string";
}

KeyType field_type(const Field *field) {
    const char *type = type_named(field->type);
    return same(type, "number") ? KEY_NUMBER : same(type, "date") ? KEY_DATE : KEY_TEXT;
}

Field *fields_find(Fields fields, const char *name) {
    Field *near = NULL;
    FOR_EACH (field, fields) {
        if (same(field->name, name))
            return field;
        if (!near && same_caseless(field->name, name))
            near = field;
    }
    return near;
}

Field feed_field(Work *work, const Feed *feed, const char *name, Place place) {
    const Field *found = fields_find(feed->fields, name);
    if (found || feed->fields.count == 0)
        return found ? *found : (Field){.name = name};
    Names names = {0};
    FOR_EACH (field, feed->fields)
        ADD(work, names, field->name);
    REFUSE(work, place, "'%s' has no field '%s'; its fields are %s", feed->name, name,
           work_list(work, names));
}

const char *template_quote(Work *work, const char *text) {
    return work_replace(work, text, "${", "${$}{");
}

void feed_give_up(Work *work, Feed *feed, const char *reason) {
    feed->kind = FEED_ABSENT;
    ADD(work, feed->notes,
        work_format(work, "'%s' is not carried over: it %s", feed->name, reason));
}

void feed_add_file(Work *work, Feed *feed, const char *url) {
    const char *path = work_replace(work, url, "\\", "/");
    if (starts(path, "file:"))
        path += strlen(starts(path, "file://") ? "file://" : "file:");
    while (starts(path, "./"))
        path += 1 + strspn(path + 1, "/");
    size_t scheme = strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789");
    if (scheme > 1 && path[scheme] == ':')
        feed_give_up(
            work, feed,
            work_format(work, "reads from an address of the kind '%.*s'", (int)scheme, path));
    else if (strpbrk(path, "*?"))
        feed_give_up(work, feed, "reads all the files that match a pattern");
    else if (*path && (path[1] == ':' || (*path == '/' && path[1] && path[2] == ':')))
        ADD(work, feed->notes,
            work_format(work, "'%s' is a path on Windows; put this system's in its place", path));
    if (*path)
        ADD(work, feed->files, path);
}

static bool is_one_character(const char *text) {
    size_t end = 0;
    return strstr(text, "${") || (*text && text_next(slice_of(text), &end) > 0 && !text[end]);
}

void feed_check_dialect(Work *work, Feed *feed) {
    if (feed->kind == FEED_ABSENT)
        return;
    if (feed->kind == FEED_FILE && feed->files.count == 0)
        feed_give_up(work, feed, "names no file");
    else if (!is_one_character(feed->separator) || strpbrk(feed->separator, "\r\n"))
        feed_give_up(work, feed,
                     work_format(work, "has the separator '%s', which is not one character",
                                 feed->separator));
    else if (strlen(feed->quote) > 1 && !strstr(feed->quote, "${"))
        feed_give_up(
            work, feed,
            work_format(work, "has the quote '%s', which is not one ASCII character", feed->quote));
}

/* Neither -D nor --connection can give a name that has one of these. */
static const char *plain_name(Work *work, const char *name, const char *unfit) {
    char *copy = (char *)work_copy(work, slice_of(name));
    for (char *at = copy; (at = strpbrk(at, unfit));)
        *at = '_';
    return copy;
}

/* A password may follow a ? or a ; or stand before an @. */
static const char *without_secrets(Work *work, const char *address) {
    Slice shown = {address, strcspn(address, "?;")};
    const char *at = strrchr(address, '@');
    if (!at)
        return work_copy(work, shown);
    const char *colon = starts(address, "jdbc:") ? strchr(address + strlen("jdbc:"), ':') : NULL;
    return work_format(work, "%.*s...", colon && colon < at ? (int)(colon + 1 - address) : 0,
                       address);
}

void feed_use_query(Work *work, Feed *feed, const char *query, const char *connection,
                    const char *address, bool encrypted) {
    if (text_trim(slice_of(or_else(query, ""))).size == 0) {
        feed_give_up(work, feed, "has no query");
        return;
    }
    feed->kind = FEED_SQL;
    feed->text = query;
    feed->connection = plain_name(work, or_else(connection, feed->name), "=/");
    ADD(work, feed->notes,
        work_format(work,
                    "the connection '%s'%s%s cannot be carried over; pass --connection "
                    "'%s=Driver=DRIVER;Server=HOST;Database=NAME;UID=USER;PWD={PASSWORD}' for ODBC",
                    feed->connection,
                    filled(address) ? work_format(work, " (%s)", without_secrets(work, address))
                                    : "",
                    encrypted ? " and its encrypted password" : "", feed->connection));
}

const char *feed_property(Work *work, const Feed *feed) {
    return plain_name(work, feed->name, "=}");
}
