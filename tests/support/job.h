/* Driving the library as an embedder does, with tables and documents given as strings. */
#pragma once

#include "base/buffer.h"
#include "xmlenrich.h"

#include <criterion/criterion.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    const char *table;      /* CSV for ${table}; NULL means id,name / 7,Oak / 8,Elm */
    const char *lookup;     /* elements, besides the table's, of the one component */
    const char *config;     /* or a whole configuration */
    const char *options[7]; /* names and values, in turn */
} JobSpec;

typedef struct {
    xmlenrich_stage *stage; /* NULL if opening failed */
    xmlenrich_run *run;
    xmlenrich_error error;
    Buffer output, rejects, warnings;
    int table;
} Job;

/* Returns whether the stage opened. Close the job either way. */
bool job_open(Job *job, JobSpec spec);
void job_close(Job *job);

/* Runs a document in pieces of `piece` bytes, and leaves the result in `output` or `error`. */
bool job_run(Job *job, Slice document, size_t piece);

/* These run the document on every engine, in pieces of several sizes. expect_output also runs it in
 * one call, and as a tree. */
void expect_output(JobSpec spec, Slice document, Slice output);
void expect_rejection(JobSpec spec, Slice document, size_t line, const char *says);

/* Expects the output, and that a second run changes nothing more. */
void expect_settled(JobSpec spec, const char *document, const char *output);

/* Expects that the stage does not open. */
void expect_refusal(JobSpec spec, const char *says);

/* Expects that opening, running the document and finishing give a warning; NULL for none. */
void expect_warning(JobSpec spec, Slice document, const char *says);

#define TARGET(xpath) "<targetElement><![CDATA[" xpath "]]></targetElement>"
