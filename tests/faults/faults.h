/* Making the Nth allocation, read or write of the whole process fail, libraries included. Linking
 * faults.c puts its functions in front of the C library's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { FAULT_ALLOCATION, FAULT_READ, FAULT_WRITE, FAULT_KINDS } FaultKind;

/* Put it in shared memory to read it after the process has ended, however that was. */
typedef struct {
    FaultKind kind;
    size_t number;   /* which call fails, from 1; 0 for none */
    bool persistent; /* and all after it */
    bool own_only;   /* calls from shared libraries neither count nor fail */

    size_t calls;      /* of that kind so far */
    size_t live;       /* blocks that were allocated since the start, and not freed */
    char culprit[100]; /* the file of the code whose call failed first */
} Fault;

/* Standard error always works. */
void faults_start(Fault *fault);
void faults_stop(void);
