#include "cli/flag_names.h"

#include "base/setting_name.h"
#include "cli/options.h"

#include <stdio.h>
#include <string.h>

static struct { char whole[32], letter[sizeof "-x"]; } flags[OPTION_COUNT];

static const char *spell_as_flag(const char *name, bool is_short) {
    for (size_t id = 0; id < OPTION_COUNT; id++) {
        const Option *option = &option_table[id];
        if (strcmp(name, option->name) == 0 ||
            (option->library_name && strcmp(name, option->library_name) == 0))
            return is_short && option->letter ? flags[id].letter : flags[id].whole;
    }
    return NULL;
}

void flag_names_use(void) {
    for (size_t id = 0; id < OPTION_COUNT; id++) {
        snprintf(flags[id].whole, sizeof flags[id].whole, "--%s", option_table[id].name);
        snprintf(flags[id].letter, sizeof flags[id].letter, "-%c", option_table[id].letter);
    }
    setting_use_speller(spell_as_flag);
}
