/* The library's messages name settings. This has them name the command's flags. */
#pragma once

void flag_names_use(void);

/* After that, has the settings that a request can give named as its parameters. */
void flag_names_use_for_service(void);
