/* Making the Nth allocation, read or write of the whole process fail, libraries included. Linking
 * faults.c puts its functions in front of the C library's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { FAULT_ALLOCATION, FAULT_READ, FAULT_WRITE, FAULT_KINDS } FaultKind;

/* Which call to fail, and what happened. In shared memory, a Fault can be read even after a crash.
 */
typedef struct {
    FaultKind kind;
    size_t number;   /* which call fails, from 1; 0 for none */
    bool persistent; /* every later call fails too */
    bool own_only;   /* calls from shared libraries neither count nor fail */

    size_t calls;      /* of that kind so far */
    size_t live;       /* blocks that were allocated since the start, and not freed */
    char culprit[100]; /* the file of the code whose call failed first */
} Fault;

/* Calls are counted and failed between these two. Writing to standard error never fails. */
void faults_start(Fault *fault);
void faults_stop(void);
