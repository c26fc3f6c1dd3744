/* The elements that say how CSV text or a workbook is read, which the three CSV sources share. */
#pragma once

#include "source/source.h"

READER(read_separator);
READER(read_character_or_none);
READER(read_encoding);

/* Rules for a SourceType's `elements`. They read into the SourceSpec's `file`. */
/* clang-format off */
#define CSV_TEXT_RULES                                          \
    {"separator", read_separator, AT(source.file.separator)},   \
    {"hasColumnLabels", read_flag, AT(source.file.has_labels)}, \
    {"skipRows", read_count, AT(source.file.skip_rows)},        \
    {"quote", read_character_or_none, AT(source.file.quote)},   \
    {"escape", read_character_or_none, AT(source.file.escape)}, \
    {"comment", read_text_or_none, AT(source.file.comment)}
#define CSV_FILE_RULES                                          \
    CSV_TEXT_RULES,                                             \
    {"encoding", read_encoding, AT(source.file.encoding)},      \
    {"sheet", read_text, AT(source.file.sheet)}
/* clang-format on */

/* For a SourceType's `describe`: all of `file` except its name. NULL if memory ran out. */
json_t *csv_describe(const FileSpec *file);
