/* What a message calls a setting. A program that embeds the library is told the setting's name, and
 * a user of the command the flag to type. The words are chosen as the message is made, and are an
 * argument of its format, so no text that it quotes is ever searched. */
#pragma once

#include <stdbool.h>

#define SETTING(name) SETTING_AS(name, "the setting \"" name "\"")

/* The same, but the command gives its flag of one letter. */
#define SHORT_SETTING(name) setting_spell(name, true, "the setting \"" name "\"")

/* The same as SETTING, with other `words` for a program. */
#define SETTING_AS(name, words) setting_spell(name, false, words)

/* What tells a document's URL, in a sentence that goes on to say that it gives a folder's. */
#define BASE_URL_SETTING                                                                           \
    SETTING_AS("base-url", "the setting \"url\" describes a document, and a batch's \"base-url\"")

const char *setting_spell(const char *name, bool is_short, const char *words);

/* Returns a text that lasts as long as the process, or NULL to keep the library's words. */
typedef const char *SettingSpeller(const char *name, bool is_short);

/* For the command, before it starts a thread. The libraries do not export this. */
void setting_use_speller(SettingSpeller *speller);
