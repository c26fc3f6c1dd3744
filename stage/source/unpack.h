/* Tells by its content whether a table's file is a workbook, a zip around a table, or text. */
#pragma once

#include "source/bytes.h"

typedef bool TextTableReader(const SourceRead *read, ByteSource text);

/* Sends the rows of a workbook to the sink, or has `text_reader` read the file or its one entry. */
bool unpack_table(ByteFile *file, TextTableReader *text_reader);
