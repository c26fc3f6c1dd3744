/* A query with parameters, prepared once and run many times. For one thread at a time. */
#pragma once

#include "source/connection.h"
#include "source/source.h"

/* Zeroed, it is not connected. */
typedef struct {
    Connection connection;
    bool prepared;
} Session;

/* Connects if need be, and sends the header and the rows for these values, one for each ?, to the
 * load's sink. NULL binds NULL to all. After a failure the session is not connected. */
bool session_run(Session *session, const Load *load, const Slice *values);
void session_close(Session *session);
