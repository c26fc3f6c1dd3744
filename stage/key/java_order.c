#include "key/java_order.h"

#include "base/text.h"

#include <uchar.h>
#include <unicode/unorm2.h>
#include <unicode/utf16.h>

typedef enum { BY_LETTER, BY_ACCENT, BY_CASE, LEVEL_COUNT } Level;

/* A character's weight at each level. One with no weight as a letter is passed over there. */
typedef struct {
    uint32_t at[LEVEL_COUNT];
} Weights;

static const char16_t letters[] =
    u"_¯,;:!¡?¿/.´`^¨~·¸'\"«»()[]{}§¶©®@¤฿¢₡₢$₫€₣₤₥₦₧£₨₪₩¥*\\&#%+±÷×<=>¬|"
    u"¦°µ0123456789¼½¾abcdðefghijklmnopqrstuvwxyz";

/* The spaces, accents and hyphens in their order, as ranges. */
static const uint16_t accents[][2] = {
    {0x20, 0x20},     {0xA0, 0xA0},    {0x2000, 0x200A}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF},
    {0x0D, 0x0D},     {0x09, 0x0A},    {0x0C, 0x0C},     {0x0B, 0x0B},     {0x301, 0x301},
    {0x300, 0x300},   {0x306, 0x306},  {0x302, 0x302},   {0x30C, 0x30C},   {0x30A, 0x30A},
    {0x30D, 0x30D},   {0x308, 0x308},  {0x30B, 0x30B},   {0x303, 0x303},   {0x307, 0x307},
    {0x304, 0x304},   {0x337, 0x337},  {0x327, 0x328},   {0x323, 0x323},   {0x332, 0x332},
    {0x305, 0x305},   {0x309, 0x309},  {0x30E, 0x33F},   {0x342, 0x342},   {0x344, 0x345},
    {0x360, 0x361},   {0x483, 0x486},  {0x20D0, 0x20E1}, {'-', '-'},       {0xAD, 0xAD},
    {0x2010, 0x2015}, {0x2212, 0x2212}};

/* Each sorts as the two capitals, but after them by case. */
static const struct {
    char16_t ligature;
    char capitals[3];
    uint8_t rank;
} ligatures[] = {{u'ß', "SS", 1}, {u'þ', "TH", 1}, {u'Þ', "TH", 2}, {u'æ', "AE", 1},
                 {u'Æ', "AE", 2}, {u'œ', "OE", 1}, {u'Œ', "OE", 2}};

/* False for a character that Java's rules do not list. */
static bool find_weights(char16_t unit, Weights *weights) {
    bool capital = (unit >= 'A' && unit <= 'Z') || unit == u'Ð';
    for (uint32_t i = 0; letters[i]; i++)
        if (letters[i] == (capital ? unit + ('a' - 'A') : unit)) {
            *weights = (Weights){{i + 1, 0, capital}};
            return true;
        }
    uint32_t rank = 1;
    for (size_t i = 0; i < COUNT_OF(accents); i++) {
        if (unit >= accents[i][0] && unit <= accents[i][1]) {
            *weights = (Weights){{0, rank + unit - accents[i][0], 0}};
            return true;
        }
        rank += accents[i][1] - accents[i][0] + 1U;
    }
    *weights = (Weights){{0}};
    return unit < ' ' || (unit >= 0x7F && unit <= 0x9F) || (unit >= 0x200B && unit <= 0x200F);
}

static void add_weight(Buffer *out, Weights weights, Level level) {
    enum { LOWEST_BYTE = 4, BASE = 250 };
    if (weights.at[BY_LETTER] == 0 && (level == BY_LETTER || weights.at[BY_ACCENT] == 0))
        return;
    uint32_t weight = weights.at[level];
    /* The last byte value starts a longer weight, which so comes after all short ones. */
    if (weight >= BASE) {
        buffer_add_byte(out, (char)(LOWEST_BYTE + BASE));
        buffer_add_byte(out, (char)(LOWEST_BYTE + weight / BASE / BASE));
        buffer_add_byte(out, (char)(LOWEST_BYTE + weight / BASE % BASE));
    }
    buffer_add_byte(out, (char)(LOWEST_BYTE + weight % BASE));
}

static bool add_ligature(Buffer *out, int32_t character, Level level) {
    for (size_t i = 0; i < COUNT_OF(ligatures); i++) {
        if (ligatures[i].ligature != character)
            continue;
        Weights first, second;
        find_weights((char16_t)ligatures[i].capitals[0], &first);
        find_weights((char16_t)ligatures[i].capitals[1], &second);
        first.at[BY_CASE] += ligatures[i].rank;
        add_weight(out, first, level);
        add_weight(out, second, level);
        return true;
    }
    return false;
}

/* A character counts as its parts if the rules list them all. Any other comes after the letters. */
static void add_character(Buffer *out, int32_t character, Level level) {
    enum { MAX_PARTS = 8 };
    UChar parts[MAX_PARTS] = {(UChar)character};
    Weights weights[MAX_PARTS];
    UErrorCode status = U_ZERO_ERROR;
    int32_t count = 1;
    bool listed = character <= 0xFFFF && find_weights(parts[0], weights);
    if (!listed && add_ligature(out, character, level))
        return;
    if (!listed) {
        const UNormalizer2 *decomposer = unorm2_getNFDInstance(&status);
        count = unorm2_getDecomposition(decomposer, character, parts, MAX_PARTS, &status);
        out->failed |= status == U_MEMORY_ALLOCATION_ERROR;
        listed = U_SUCCESS(status) && count > 0;
        for (int32_t i = 0; listed && i < count; i++)
            listed = find_weights(parts[i], &weights[i]);
    }
    if (!listed) {
        count = 0;
        U16_APPEND_UNSAFE(parts, count, character);
        for (int32_t i = 0; i < count; i++)
            weights[i] = (Weights){{COUNT_OF(letters) + parts[i], 0, 0}};
    }
    for (int32_t i = 0; i < count; i++)
        add_weight(out, weights[i], level);
}

void java_order_add_key(Buffer *out, Slice text) {
    enum { LEVEL_END = 3 };
    for (Level level = BY_LETTER; level < LEVEL_COUNT; level++) {
        for (size_t at = 0; at < text.size;) {
            int32_t character = text_next(text, &at);
            add_character(out, character < 0 ? 0xFFFD : character, level);
        }
        buffer_add_byte(out, LEVEL_END);
    }
}
