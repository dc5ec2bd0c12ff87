/* Ending the process with a message, and allocation that does so when memory runs out. */
#pragma once

#include <stddef.h>

enum { EXIT_DISORDER = 1, EXIT_TROUBLE = 2 };

/* Writes "NAME: message" and a line end to standard error, and leaves with EXIT_TROUBLE. Any thread
 * may call it; only the first message is written. */
_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Calls `work`, and gives NULL. If that calls fatal on this thread, gives the message instead, for
 * work that is done ahead of its turn. What the work had allocated is lost. */
const char *catch_fatal(void (*work)(void *context), void *context);

/* Leaves at once, with no exit handlers: other threads may be inside the CUDA runtime. */
_Noreturn void leave(int status);

/* Has fatal and leave call `hook` first, perhaps more than once, to clear the terminal for what
 * follows. */
void before_leaving(void (*hook)(void));

/* And this one runs last of all, once the message is out. */
void before_exit(void (*hook)(void));

/* Has them remove an unfinished file. NULL takes that back. */
void remove_on_leaving(const char *path);

/* Zeroed memory, followed by PADDING readable bytes. */
void *allocate(size_t count, size_t size);

/* As realloc, with the same padding. */
void *reallocate(void *memory, size_t count, size_t size);

/* Users' text made safe for a message: control characters escaped, and a long text cut. The
 * second puts it in double quotes. Neither result is ever freed. */
const char *printable(const void *bytes, size_t size);
const char *quoted(const void *bytes, size_t size);

/* A file's name for a message: escaped likewise, never cut. */
const char *printable_name(const char *name);
