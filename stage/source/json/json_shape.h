/* Finds where the rows of a JSON text are. A list shows that at once. An object has to be read to
 * its end, since it may be a dictionary, a wrapper around the rows, or the first of several. */
#pragma once

#include "source/json/json_parser.h"

typedef enum {
    SHAPE_LINES,     /* each value at the top is a row */
    SHAPE_LIST,      /* each item of a list is a row */
    SHAPE_DICTIONARY /* each member of an object is a row */
} JsonShapeKind;

typedef struct {
    JsonShapeKind kind;
    size_t serial;       /* of the event that starts the list or the dictionary */
    bool has_other_list; /* beside it, which may hold the labels */
} JsonShape;

/* The members of one sort that an object has. */
typedef struct {
    size_t count;
    JsonShape shape;   /* as which the first would be read */
    char names[2][64]; /* of the first two, cut short */
} MemberTally;

/* What is known of an object's members. "Usual" ones have a name that APIs give to their rows. */
typedef struct {
    size_t members, plain_values, lists;
    MemberTally row_lists, usual_row_lists; /* lists of objects */
    MemberTally usual_lists;                /* of anything else */
    MemberTally objects;                    /* but for those with a name such as "meta" */
    size_t side_lists;  /* the row_lists with a name such as "links" or "errors" */
    char name[64];      /* of the latest member */
    size_t list_serial; /* of the latest member's start, if that is a list */
} ObjectSurvey;

enum { MAX_WRAPPER_DEPTH = 6 };

/* A zeroed ShapeSurvey has seen nothing. */
typedef struct {
    bool is_done; /* later events would change nothing */
    JsonEventKind top;
    size_t top_values;
    /* The object at the top, the first of its `objects`, the first of that one's, and so on. */
    ObjectSurvey levels[MAX_WRAPPER_DEPTH];
    size_t open_inner; /* how many of those below the top are open */
} ShapeSurvey;

/* A JsonEventFn for a ShapeSurvey. It never fails. */
bool shape_survey_take(void *survey, const JsonEvent *event);

/* Call when the survey is done or the text has ended. Fails if the rows could be in two places. */
bool shape_survey_decide(const ShapeSurvey *survey, const SourceRead *read, const char *file,
                         JsonShape *shape);
