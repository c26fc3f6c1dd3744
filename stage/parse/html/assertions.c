#include "parse/html/assertions.h"

#include <errno.h>
#include <gumbo.h>
#include <link.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void AssertFailFn(const char *text, const char *file, unsigned line, const char *function);

static AssertFailFn *original;
static int redirect_errno;
static _Thread_local AssertionFn *thread_handler;
static _Thread_local void *thread_context;

static void on_failure(const char *text, const char *file, unsigned line, const char *function) {
    if (thread_handler)
        thread_handler(thread_context);
    original(text, file, line, function);
}

static void *pointer_to(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr): ELF gives addresses as numbers */
}

/* The segment of this `type` that holds `address`, or any of that type if `address` is 0. */
static const Elf64_Phdr *find_segment(const struct dl_phdr_info *object, Elf64_Word type,
                                      uintptr_t address) {
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == type &&
            (!address || address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz))
            return segment;
    }
    return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *object, Elf64_Sxword tag) {
    const Elf64_Phdr *segment = find_segment(object, PT_DYNAMIC, 0);
    const Elf64_Dyn *entry = segment ? pointer_to(object->dlpi_addr + segment->p_vaddr) : NULL;
    for (; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* Some loaders add the object's base to these addresses, and others do not. */
static const void *dynamic_table(const struct dl_phdr_info *object, Elf64_Sxword tag) {
    uintptr_t address = dynamic_value(object, tag);
    return pointer_to(address < object->dlpi_addr ? object->dlpi_addr + address : address);
}

/* The loader makes the whole pages of the segment PT_GNU_RELRO read-only. */
static void redirect_slot(const struct dl_phdr_info *object, uintptr_t slot) {
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE), page = slot - slot % page_size;
    bool is_read_only = find_segment(object, PT_GNU_RELRO, page + page_size - 1);
    if (mprotect(pointer_to(page), page_size, PROT_READ | PROT_WRITE) != 0) {
        redirect_errno = errno;
        return;
    }
    AssertFailFn **function = pointer_to(slot);
    original = *function;
    *function = on_failure;
    if (is_read_only)
        mprotect(pointer_to(page), page_size, PROT_READ);
}

static void redirect_among(const struct dl_phdr_info *object, Elf64_Sxword table_tag,
                           Elf64_Sxword size_tag) {
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    const Elf64_Rela *relocations = dynamic_table(object, table_tag);
    size_t count = dynamic_value(object, size_tag) / sizeof *relocations;
    for (size_t i = 0; i < count && !original; i++)
        if (!strcmp(names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name, "__assert_fail"))
            redirect_slot(object, object->dlpi_addr + relocations[i].r_offset);
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    /* A string tells gumbo's object, since a function's address may be that of a caller's stub. */
    if (!find_segment(object, PT_LOAD, (uintptr_t)gumbo_normalized_tagname(GUMBO_TAG_HTML)))
        return 0;
    redirect_among(object, DT_JMPREL, DT_PLTRELSZ);
    redirect_among(object, DT_RELA, DT_RELASZ);
    return 1;
}

static void redirect(void) {
    dl_iterate_phdr(visit_object, NULL);
}

bool gumbo_assertions_catch(AssertionFn *handler, void *context) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, redirect);
    thread_handler = handler;
    thread_context = context;
    if (redirect_errno)
        errno = redirect_errno;
    return redirect_errno == 0;
}
