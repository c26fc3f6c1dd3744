/* Checks that a lookup's settings fit together. */
#pragma once

#include "config/specs.h"

/* Fails at settings that contradict each other, and warns of one that can have no effect. */
bool lookup_check(const LookupSpec *lookup, const Warnings *warnings, Error *error);

/* Takes the first name off a list with | between its names. */
Slice take_listed_name(Slice *list);

/* These fail unless the setting is absent, or can be written as a name or as text in XML. */
bool check_name(Setting name, Error *error);
bool check_text(Setting text, Error *error);
