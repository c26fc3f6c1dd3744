/* The library's messages name settings. This has them name the command's flags. */
#pragma once

void flag_names_use(void);
