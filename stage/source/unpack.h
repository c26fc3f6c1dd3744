/* Tells by its content whether a table's file is a workbook, a zip around a table, or text. */
#pragma once

#include "source/bytes.h"

typedef struct {
    bool (*read)(void *context, const SourceRead *read, ByteSource text);
    void *context;
    bool wants_xml; /* so a workbook is refused */
} TextTableReader;

/* Sends the rows of a workbook to the sink, or has `text_reader` read the file or its one entry. */
bool unpack_table(ByteFile *file, TextTableReader text_reader);
