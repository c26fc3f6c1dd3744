#include "xpath/number_text.h"

#include "base/libxml.h"
#include "base/text.h"

#include <float.h>
#include <libxml/xpathInternals.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

double xpath_number_read(Slice text, Buffer *scratch) {
    size_t at = 0;
    while (at < text.size && is_xml_space(text.data[at]))
        at++;
    text = slice_from(text, at);
    /* libxml2 would read a lone minus sign as zero. */
    at = slice_starts(text, SLICE("-"));
    at += slice_starts(slice_from(text, at), SLICE("."));
    if (at == text.size || !is_digit(text.data[at]))
        return NAN;
    scratch->size = 0;
    buffer_add(scratch, text);
    return xmlXPathStringEvalNumber(BAD_CAST buffer_text(scratch));
}

/* Rounds to the digits that a double is sure to hold, as libxml2 does, so 0.1 + 0.2 is 0.3. Only
 * the digits and the exponent are taken from printf, whose decimal mark is the host's. */
static void add_fraction(Buffer *out, double number) {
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
        buffer_add_byte(out, '-');
    for (long i = whole > 0 ? 0 : whole - 1; i < count || i < whole; i++) {
        if (i == whole)
            buffer_add_byte(out, '.');
        buffer_add_byte(out, (char)(i >= 0 && i < count ? digits[i] : '0'));
    }
}

void xpath_number_add(Buffer *out, double number) {
    if (isnan(number))
        buffer_add_text(out, "NaN");
    else if (isinf(number))
        buffer_add_text(out, number < 0 ? "-Infinity" : "Infinity");
    else if (number == floor(number))
        buffer_format(out, "%.0f", number == 0 ? 0 : number);
    else
        add_fraction(out, number);
}

void xpath_number_add_format_1(Buffer *out, double number) {
    XmlErrorCapture capture;
    error_capture_begin(&capture);
    xmlChar *text = xmlXPathCastNumberToString(number);
    error_capture_end(&capture);
    buffer_add(out, slice_of_xml(text));
    out->failed |= !text;
    xmlFree(text);
}
