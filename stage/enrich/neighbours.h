/* Decides which target owns each existing element: one in the input that the lookup would write.
 *
 * A child belongs to its parent. A sibling belongs to the nearest target before it in the same
 * parent, or else to the first. The document is held between a sibling and its target, so their
 * distance is bounded: a sibling that lies further off fails the document. */
#pragma once

#include "enrich/write/writer.h"
#include "parse/reader.h"

/* What is known of the latest parent, at one depth, that has a target or an existing element. */
typedef struct {
    size_t parent;                      /* the parent's serial, if it has had a target */
    size_t first_target, latest_target; /* serials too */
    bool writes;                        /* the latest target has values */
    size_t far_parent; /* the parent's serial, if an element was released before any target came */
} ParentState;

typedef struct {
    Reader *reader;
    QueryState *query_state; /* of the targets */
    Writer *writer;
    ExistingList existing;
    size_t max_distance;
    size_t checked;               /* how many existing elements the targets have gone past */
    VECTOR(ParentState) parents;  /* by depth */
    NeighbourList found;          /* what neighbours_collect gave */
    const Element *copied_record; /* if this is set, only the elements inside it are found */
} Neighbours;

/* Has `reader` track the elements that the writer's lookup writes. `neighbours` must not move. */
void neighbours_init(Neighbours *neighbours, Reader *reader, QueryState *query_state,
                     Writer *writer);
void neighbours_reset(Neighbours *neighbours);

/* Also accepts a zeroed Neighbours. */
void neighbours_free(Neighbours *neighbours);

/* Whether enough of the document has been read to tell all that belongs to a waiting target. */
bool neighbours_are_known(const Neighbours *neighbours, const Element *target);

/* Sets `found`. Call it for every target in turn; `rows` is how many rows this one has.
 * The targets of the latest record may be gone through again. */
bool neighbours_collect(Neighbours *neighbours, const Element *target, size_t rows);

/* Lets go of the elements that no target can need any more. */
bool neighbours_release(Neighbours *neighbours);
