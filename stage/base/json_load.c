#include "base/json_load.h"

typedef struct {
    Slice rest;
    bool out_of_memory;
} JsonInput;

/* Gives one byte at a time, so as to see errno before Jansson clears it to read a number. */
static size_t give_byte(void *buffer, size_t room, void *context) {
    JsonInput *input = context;
    input->out_of_memory |= errno == ENOMEM;
    if (input->out_of_memory || input->rest.size == 0 || room == 0)
        return 0;
    *(char *)buffer = *input->rest.data;
    input->rest = slice_from(input->rest, 1);
    return 1;
}

json_t *json_load_slice(Slice text, size_t flags, json_error_t *fault) {
    JsonInput input = {.rest = text};
    errno = 0;
    json_t *parsed = json_load_callback(give_byte, &input, flags, fault);
    if (!input.out_of_memory && errno != ENOMEM)
        return parsed;
    json_decref(parsed);
    errno = ENOMEM;
    return NULL;
}
