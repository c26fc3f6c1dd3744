/* The order of Java's Collator for English, and for every locale with no rules of its own. Unlike
 * ICU's, it passes over spaces and hyphens until all else is equal. */
#pragma once

#include "base/buffer.h"

/* The value of a rangeKey's locale that asks for this order. */
#define JAVA_LOCALE "java"

/* Appends a sort key, in which no byte is below 3. */
void java_order_add_key(Buffer *out, Slice text);
