/* Makes random documents and XPaths from a seed. They use few names, so that the XPaths often
 * match. */
#pragma once

#include "base/buffer.h"

typedef struct {
    unsigned short state[3];
} Dice;

size_t roll(Dice *dice, size_t sides);

#define PICK(dice, ...)                                                                            \
    ((const char *[]){__VA_ARGS__})[roll(dice, COUNT_OF(((const char *[]){__VA_ARGS__})))]

typedef enum {
    WITH_NAMESPACES = 1,
    WITH_DTD = 2,
    WITH_ANY_DTD = 4 /* with WITH_DTD: its declarations are random, and may be faulty */
} Features;

/* The document's elements are a, b and k, its attributes x and y, and its keys 7, 8 and 9. */
void generate_document(Dice *dice, unsigned features, Buffer *out);

/* Appends an XPath for a target. Unless `streams`, it may use any axis and function. */
void generate_xpath(Dice *dice, unsigned features, bool streams, Buffer *out);
