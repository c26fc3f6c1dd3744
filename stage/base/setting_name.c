#include "base/setting_name.h"

#include <stddef.h>

static SettingSpeller *current_speller;

const char *setting_spell(const char *name, bool is_short, const char *words) {
    const char *spelt = current_speller ? current_speller(name, is_short) : NULL;
    return spelt ? spelt : words;
}

void setting_use_speller(SettingSpeller *speller) {
    current_speller = speller;
}
