#include "config/sql.h"

#include "base/slice.h"

size_t sql_count_parameters(const char *sql) {
    static const char *const spans[][2] = {{"'", "'"},   {"\"", "\""}, {"`", "`"},
                                           {"$$", "$$"}, {"--", "\n"}, {"/*", "*/"}};
    size_t count = 0;
    while (sql && *sql) {
        size_t i = 0;
        while (i < COUNT_OF(spans) && strncmp(sql, spans[i][0], strlen(spans[i][0])) != 0)
            i++;
        if (i == COUNT_OF(spans))
            count += *sql++ == '?';
        else if ((sql = strstr(sql + strlen(spans[i][0]), spans[i][1])))
            sql += strlen(spans[i][1]);
    }
    return count;
}
