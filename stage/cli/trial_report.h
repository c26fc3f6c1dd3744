/* What --dry-run prints on standard output. */
#pragma once

#include "cli/report.h"

/* `summary` must be of a stage that has the option "trial". Returns false, after a message, if an
 * onMiss fail would have stopped a real run. */
bool trial_report_print(const Summary *summary);
