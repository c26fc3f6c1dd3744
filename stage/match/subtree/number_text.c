#include "match/subtree/number_text.h"

#include "base/text.h"

#include <float.h>
#include <libxml/xpathInternals.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_TEXT_SIZE = 400 };

/* Rounds to the digits that a double is sure to hold, as libxml2 does, so 0.1 + 0.2 is 0.3. Only
 * the digits and the exponent are taken from printf, whose decimal mark is the host's. */
static void spell_fraction(char *out, double number) {
    char scientific[64], digits[DBL_DIG];
    snprintf(scientific, sizeof scientific, "%.*e", DBL_DIG - 1, number);
    const char *mark = strrchr(scientific, 'e');
    long whole = strtol(mark + 1, NULL, 10) + 1, count = 0;
    for (const char *at = scientific; at < mark && count < DBL_DIG; at++)
        if (is_digit(*at))
            digits[count++] = *at;
    while (count > 1 && digits[count - 1] == '0')
        count--;
    if (number < 0)
        *out++ = '-';
    for (long i = whole > 0 ? 0 : whole - 1; i < count || i < whole; i++) {
        if (i == whole)
            *out++ = '.';
        *out++ = (char)(i >= 0 && i < count ? digits[i] : '0');
    }
    *out = '\0';
}

void number_text(xmlXPathParserContext *parser, int argument_count) {
    (void)argument_count;
    double number = xmlXPathPopNumber(parser);
    if (!isfinite(number) || number == 0) {
        xmlXPathReturnString(parser, xmlXPathCastNumberToString(number));
        return;
    }
    char text[MAX_TEXT_SIZE];
    bool has_no_fraction = number >= 0x1p52 || number <= -0x1p52 || number == (double)(long)number;
    if (has_no_fraction)
        snprintf(text, sizeof text, "%.0f", number);
    else
        spell_fraction(text, number);
    xmlXPathReturnString(parser, xmlStrdup(BAD_CAST text));
}
