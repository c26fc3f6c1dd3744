/* The faults in text that FORMAT_LENIENT forgives, and what each is read as.
 *
 * A "bad character" is a stray byte, which is no part of a UTF-8 character, or a character that XML
 * does not allow. A stray byte is read as windows-1252. A vertical tab or a form feed is read as a
 * space, and any other forbidden character as U+FFFD, so that none reaches a key or a tree. */
#pragma once

#include "base/buffer.h"
#include "document/document.h"

typedef struct {
    size_t size;
    int32_t read_as;
    ForgivenFault fault;
} BadCharacter;

/* Where the first bad character starts, or `text.size`. */
size_t untidy_find(Slice text);

/* The bad character that `text` starts with. */
BadCharacter untidy_character(Slice text);

/* Counts the bad characters in `text`. `marker` passes over the parts that have none. */
void untidy_count(Slice text, Marker *marker, Forgiven *forgiven);

/* How many stray bytes in `text` look like the later bytes of a UTF-8 character. */
size_t untidy_count_stray_trails(Slice text);

/* An & starts no reference unless the ; comes within this many bytes. */
enum { MAX_REFERENCE_SIZE = 1024 };

typedef enum {
    REFERENCE_UNFINISHED, /* more bytes are needed to tell */
    REFERENCE_NONE,       /* the & stands for itself */
    REFERENCE_CHARACTER,  /* a predefined entity, or a number that XML allows */
    REFERENCE_FORBIDDEN,  /* any other number */
    REFERENCE_ENTITY
} ReferenceKind;

typedef struct {
    ReferenceKind kind;
    size_t size;     /* with the & and any ; */
    int32_t read_as; /* negative for REFERENCE_ENTITY */
} Reference;

/* Reads the & that `text` starts with. Unless `is_whole`, more characters may follow `text`. */
Reference untidy_reference(Slice text, bool is_whole);

/* Whether XML 1.0 allows `text` as the name of an entity or of an instruction. */
bool untidy_is_name(Slice text);

/* Appends the text of an entity that is not declared: HTML's, or else the reference as written. */
void untidy_add_entity(Buffer *out, Slice name);

/* Raw text in `out`, from `start` on, was put together at `joint`. If that has made a reference of
 * a bare &, escapes that &. */
void untidy_keep_bare(Buffer *out, size_t start, size_t joint);
