#include "faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The replacements must have the names and types of the C library's functions. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
 */

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

extern const char __executable_start[], etext[];

enum { SLOTS = 1 << 16, FREED = 1 };

static const int errno_of[] = {
    [FAULT_ALLOCATION] = ENOMEM, [FAULT_READ] = EIO, [FAULT_WRITE] = ENOSPC};

static Fault *_Atomic current;
static _Atomic uintptr_t blocks[SLOTS]; /* a hash set of the addresses of live blocks */

void faults_start(Fault *fault) {
    current = fault;
}

void faults_stop(void) {
    current = NULL;
}

static bool fails(FaultKind kind, const void *caller) {
    Fault *fault = current;
    bool is_own = (const char *)caller >= __executable_start && (const char *)caller < etext;
    if (!fault || fault->kind != kind || (fault->own_only && !is_own))
        return false;
    size_t number = ++fault->calls;
    Dl_info code;
    if (number == fault->number && dladdr(caller, &code))
        strncpy(fault->culprit, basename(code.dli_fname), sizeof fault->culprit - 1);
    bool failing =
        fault->number && (number == fault->number || (fault->persistent && number > fault->number));
    if (failing)
        errno = errno_of[kind];
    return failing;
}

#define FAILS(kind) fails(kind, __builtin_return_address(0))

static void *remember(void *block) {
    Fault *fault = current;
    size_t at = (uintptr_t)block / 16 % SLOTS;
    while (fault && block && blocks[at] > FREED)
        at = (at + 1) % SLOTS;
    if (fault && block) {
        blocks[at] = (uintptr_t)block;
        fault->live++;
    }
    return block;
}

static void forget(uintptr_t block) {
    Fault *fault = current;
    for (size_t at = block / 16 % SLOTS; fault && blocks[at]; at = (at + 1) % SLOTS)
        if (blocks[at] == block) {
            blocks[at] = FREED;
            fault->live--;
            return;
        }
}

void *malloc(size_t size) {
    return FAILS(FAULT_ALLOCATION) ? NULL : remember(__libc_malloc(size));
}

void *calloc(size_t count, size_t size) {
    return FAILS(FAULT_ALLOCATION) ? NULL : remember(__libc_calloc(count, size));
}

static void *resize(void *block, size_t size) {
    uintptr_t old = (uintptr_t)block;
    void *moved = __libc_realloc(block, size);
    if (moved || size == 0)
        forget(old);
    return remember(moved);
}

void *realloc(void *block, size_t size) {
    return FAILS(FAULT_ALLOCATION) ? NULL : resize(block, size);
}

void *reallocarray(void *block, size_t count, size_t size) {
    return FAILS(FAULT_ALLOCATION) ? NULL : resize(block, count * size);
}

void free(void *block) {
    forget((uintptr_t)block);
    __libc_free(block);
}

ssize_t read(int descriptor, void *bytes, size_t size) {
    return FAILS(FAULT_READ) ? -1 : syscall(SYS_read, descriptor, bytes, size);
}

ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset) {
    return FAILS(FAULT_READ) ? -1 : syscall(SYS_pread64, descriptor, bytes, size, offset);
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
    return descriptor != STDERR_FILENO && FAILS(FAULT_WRITE)
               ? -1
               : syscall(SYS_write, descriptor, bytes, size);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
    return FAILS(FAULT_WRITE) ? -1 : syscall(SYS_pwrite64, descriptor, bytes, size, offset);
}

ssize_t writev(int descriptor, const struct iovec *pieces, int count) {
    return FAILS(FAULT_WRITE) ? -1 : syscall(SYS_writev, descriptor, pieces, count);
}

int fsync(int descriptor) {
    return FAILS(FAULT_WRITE) ? -1 : (int)syscall(SYS_fsync, descriptor);
}

int ftruncate(int descriptor, off_t size) {
    return FAILS(FAULT_WRITE) ? -1 : (int)syscall(SYS_ftruncate, descriptor, size);
}

int rename(const char *from, const char *to) {
    return FAILS(FAULT_WRITE) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

/* The C library's streams call the kernel directly, so they fail one level up. */
static size_t set_stream_error(FILE *stream) {
    stream->_flags |= _IO_ERR_SEEN;
    return 0;
}

size_t fread(void *items, size_t size, size_t count, FILE *stream) {
    return FAILS(FAULT_READ) ? set_stream_error(stream)
                             : (fread_unlocked)(items, size, count, stream);
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    return stream != stderr && FAILS(FAULT_WRITE) ? set_stream_error(stream)
                                                  : (fwrite_unlocked)(items, size, count, stream);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
 */
