#include "key/date_layout.h"

#include "base/text.h"

/* In the order of DateField. */
static const char field_letters[] = "yMdHms";

/* Takes the next item off `*pattern`; false if that is nothing that a layout can hold. */
static bool take_item(const char **pattern, LayoutItem *item) {
    const char *start = *pattern, *letter = strchr(field_letters, *start);
    if (!letter) {
        bool is_quoted = strncmp(start, "'T'", 3) == 0 || strncmp(start, "'Z'", 3) == 0;
        *item = (LayoutItem){.separator = start[is_quoted]};
        *pattern += is_quoted ? 3 : 1;
        return is_quoted ? **pattern != '\'' : strchr(" -./:", *start) != NULL;
    }
    while (**pattern == *start)
        ++*pattern;
    size_t width = (size_t)(*pattern - start);
    bool is_year = *start == 'y';
    *item = (LayoutItem){.field = (DateField)(letter - field_letters),
                         .least_digits = is_year ? 4 : 1,
                         .most_digits = is_year ? 4 : 2};
    if (width == item->most_digits)
        item->least_digits = item->most_digits;
    return width == item->least_digits;
}

static bool has_fixed_width(const LayoutItem *item) {
    return item->least_digits == item->most_digits;
}

DateLayout date_layout_of(const char *pattern) {
    enum { WHOLE_DAY = 1 << FIELD_YEAR | 1 << FIELD_MONTH | 1 << FIELD_DAY };
    DateLayout layout = {0};
    unsigned seen = 0;
    for (LayoutItem item, before = {0}; *pattern; before = item) {
        if (layout.count == COUNT_OF(layout.items) || !take_item(&pattern, &item))
            return (DateLayout){0};
        unsigned bit = item.most_digits ? 1U << item.field : 0;
        bool abuts = item.most_digits && before.most_digits;
        if (seen & bit || (abuts && !(has_fixed_width(&item) && has_fixed_width(&before))))
            return (DateLayout){0};
        seen |= bit;
        layout.items[layout.count++] = item;
    }
    return (seen & WHOLE_DAY) == WHOLE_DAY ? layout : (DateLayout){0};
}

void date_layout_add_sample(Buffer *out, const DateLayout *layout) {
    static const char *const numbers[FIELD_COUNT] = {"1987", "10", "26", "13", "45", "59"};
    for (const LayoutItem *item = layout->items; item < layout->items + layout->count; item++)
        if (item->most_digits)
            buffer_add_text(out, numbers[item->field]);
        else
            buffer_add_byte(out, item->separator);
}

bool date_layout_read(const DateLayout *layout, Slice text, time_t *seconds) {
    DateFields fields = {0};
    for (const LayoutItem *item = layout->items; item < layout->items + layout->count; item++) {
        size_t size = 0;
        int number = 0;
        while (size < smaller(item->most_digits, text.size) && is_digit(text.data[size]))
            number = number * 10 + text.data[size++] - '0';
        if (item->most_digits)
            fields.of[item->field] = number;
        else
            size = text.size && *text.data == item->separator;
        if (size < larger(item->least_digits, 1))
            return false;
        text = slice_from(text, size);
    }
    return text.size == 0 && fields.of[FIELD_YEAR] >= 1000 &&
           date_fields_to_seconds(&fields, seconds);
}
