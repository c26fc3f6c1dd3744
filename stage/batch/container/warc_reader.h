/* Cutting a WARC file into records. Every byte belongs to one item: a record that is not as it
 * should be, or junk, is an ITEM_BAD that reaches to where the next record starts. */
#pragma once

#include "batch/container/members.h"

typedef struct {
    MemberReader members;
    MemberEvent event; /* the last that `members` gave */
    Slice piece;       /* the last bytes that `members` gave */
    size_t piece_at;
    Spool replay; /* bytes that were read too soon, and come before the rest of `piece` */
    size_t replay_at;
    size_t fresh, searched_again; /* counts of bytes */
    size_t count;                 /* of items */
    bool at_boundary;             /* a member has ended, and so must the item that it is part of */
    Buffer room;                  /* for part_view */

    /* Of the item being read. */
    Item *item;
    size_t whole_size;   /* with the two line ends; SIZE_MAX until that is known */
    size_t member_count; /* how many have ended in it */
    bool starts_member;
} WarcReader;

/* `reader` must be zeroed. Free it even if this fails. */
bool warc_reader_init(WarcReader *reader, Container *container);
void warc_reader_free(WarcReader *reader);

/* A good record is an ITEM_CANDIDATE. The item's `member` is filled if the input has it as the
 * output needs it. */
NextStatus warc_reader_next(WarcReader *reader, Item *item);
