/* GNU sort's keys, which select parts of a line. Errors end the process with GNU's message. */
#pragma once

#include "cli/modifiers.h"

typedef struct {
  KeyPosition start, end; /* these hold `b` */
  Modifiers modifiers;    /* and this the other letters */
  bool is_obsolescent;    /* written as +POS -POS */
} LineKey;

typedef struct {
  LineKey *keys;
  uint32_t count;
  Modifiers global;
  bool breaks_ties;   /* by the whole line; neither -s nor -u was given */
  bool is_whole_line; /* the one key was made from the global options */
  int separator;      /* -t, or -1 */
} LineKeys;

/* Whether an argument of -k is meant for GNU sort, rightly or wrongly, and names no column. */
bool is_line_key(const char *spelling);

LineKey line_key_parse(const char *spelling);

/* Reads the +POS of the obsolescent syntax; gives false if it is not one, and so names a file. */
bool line_key_parse_plus(const char *spelling, LineKey *key);

/* Reads the -POS that may follow. */
void line_key_parse_minus(const char *spelling, LineKey *key);

void line_keys_add(LineKeys *keys, LineKey key);

/* Gives the global options to each key that has none of its own, and checks that they agree. */
void line_keys_inherit(LineKeys *keys);

/* The order of lines in the current locale, once the keys have inherited. */
const Ordering *line_keys_ordering(const LineKeys *keys, const char *random_source);
