/* The value of the setting "key": COLUMN[:TYPE][=XPATH]. A label may hold ':' and '=' itself, so
 * the table's labels decide where COLUMN ends. */
#pragma once

#include "config/stage_options.h"
#include "source/source.h"

/* `data` is NULL in `type` and `from` if the value has none. */
typedef struct {
    Slice column, type, from;
} KeySetting;

static inline bool key_setting_is_ambiguous(const char *value) {
    return strpbrk(value, ":=") != NULL;
}

/* Reads the labels of the first lookup in `options` into `arena`, and none of its rows. If that
 * fails, `header` has no columns: loading the table will give the error.
 * False only if memory ran out. */
bool key_setting_read_labels(Header *header, const Options *options, Arena *arena);

/* Takes the longest COLUMN that is a label in `header`. False if memory ran out. */
bool key_setting_parse(KeySetting *key, const char *value, const Header *header);
