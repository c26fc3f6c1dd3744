/* Evaluates expressions of CTL and Java with no data: a value is a field of a record, a constant,
 * or unknown. Each table is supposed to have the key that is asked for, or to lack it. */
#pragma once

#include "import/clover/code.h"

typedef enum {
    VALUE_UNKNOWN,
    VALUE_NULL,
    VALUE_CONSTANT, /* `text` */
    VALUE_FIELD,    /* the field `text` of `record`; #N is the field at that index */
    VALUE_RECORD,   /* all of `record` */
    VALUE_LIST,     /* of the field names in `names` */
    VALUE_TABLE,    /* the table `text`; in Java, with the key's `names` and the last `record` */
    VALUE_TARGET    /* Java's output record at the port `record`, or its field `text` */
} CodeValueKind;

typedef struct {
    CodeValueKind kind;
    size_t record; /* an index in Interpreter.records */
    const char *text;
    Names names;
    bool has_default; /* nvl gives the field another value where it is null */
} CodeValue;

typedef VECTOR(CodeValue) CodeValues;

/* A record that code reads: that of an input port, or what a call finds in a table. */
typedef struct {
    const char *name; /* of a port's metadata, which may be NULL, or of the table */
    CodeValues keys;  /* the call's arguments */
    Names filled;     /* the fields that are never null in a record that was found */
} InputRecord;

typedef VECTOR(InputRecord) InputRecords;

typedef struct {
    const char *name;
    CodeValue value;
} NamedValue;

typedef VECTOR(NamedValue) NamedValues;

typedef struct {
    ImportContext *import;
    InputRecords *records; /* the ports, and then a record for each distinct call */
    size_t port_count;
    size_t missing; /* the record that is not found; 0 if all are */
    NamedValues variables;
    const char *inputs, *outputs; /* the names of Java's arrays of records */
    VECTOR(size_t) called;        /* the records that have been asked for */
    bool raised;                  /* an error was raised, as by reading a field of null */
    size_t depth;
} Interpreter;

CodeValue expression_evaluate(Interpreter *interpreter, CodeTokens tokens);

/* Reads a token such as $in.1.name, ${in.1.name}, $1.name, $record.name or $name. `side` is "in" or
 * "out". The value is a field, a record, or unknown. */
CodeValue expression_field(const Interpreter *interpreter, Slice token, const char *side);

/* Adds a record for each call in `tokens` that asks a table for a key, wherever it stands. */
void expression_find_calls(Interpreter *interpreter, CodeTokens tokens);

void expression_assign(Interpreter *interpreter, Slice variable, CodeValue value);
bool value_is(CodeValue value, const char *constant);
bool values_equal(CodeValue one, CodeValue other);
