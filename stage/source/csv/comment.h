/* Telling a comment line from a row. Each `text` here starts where a row could. */
#pragma once

#include "source/csv/dialect.h"

typedef enum {
    LINE_IS_ROW,
    LINE_IS_COMMENT,
    LINE_SEEMS_COMMENT /* it might be a row, so skipping it deserves a warning */
} LineKind;

/* Whether the line starts with what `comment` is set to. */
bool comment_is_stated(const Dialect *dialect, Slice text);

/* Whether the line starts as comments do and keys seldom do: "# note" or "#---", but not "#7". */
bool comment_is_likely(Slice text);

/* Judges a line among the rows of a table that has `width` columns. `has_hash_keys` says that an
 * earlier row started with '#'. */
LineKind comment_judge(const Dialect *dialect, Slice text, size_t width, bool has_hash_keys);
