/* Keys of tables and binary records: their syntax, and the Ordering that they come to. Each
 * function ends the process with a message if what the user wrote is wrong. */
#pragma once

#include "plan/plan.h"
#include "record/keys/ordering.h"

typedef struct {
  const char *column;    /* a name or a number */
  const char *modifiers; /* letters; "" if there are none */
} KeySpec;

/* Splits `COL`, `COL:MODS`, `3nr` or `3,3nr`; also serves for one column of -G. What follows the
 * last colon is part of the name unless every letter of it is a modifier. A caller that has a
 * header should first try all of `spelling` as a name. */
KeySpec key_spec_parse(const char *spelling);

/* A key whose column has been found. */
typedef struct {
  uint32_t field; /* the batch's column */
  Type type;
  const char *modifiers;
  const char *spelling;   /* for messages */
  const Column *computed; /* a copy of the column, if it is; else NULL */
} ColumnKey;

/* The options that bear on every key of -k, or without any on those of -G. Zeros are the defaults.
 */
typedef struct {
  const char *modifiers; /* from -n, -f and the like, for keys that name no type */
  bool reverse;          /* -r */
  bool numeric;          /* grank: a key after those of -G is a number unless it names a type */
  bool unique;           /* gsort -u */
  bool shuffles_rows;    /* gsort -R with -G alone: the groups, and then the whole records */
  const char *bits, *locale, *random_source; /* the options' arguments, or NULL */
  /* The job fills these in. */
  const TimeOptions *times;
  bool is_in_state, as_version_1; /* state files hold the encoded keys; and in that version */
} KeyOptions;

/* Whether version 1 of the state format encodes some values of the key otherwise. */
static inline bool key_differs_by_version(const Key *key) {
  return key->kind < KEY_BINARY && (key->folds || key->kind == KEY_UNTYPED ||
                                    key->kind == KEY_GENERAL || key->kind == KEY_HUMAN);
}

/* The order of gsort, grank and `--order key`. The first `group_count` keys are those of -G. */
const Ordering *ordering_of_keys(const ColumnKey *keys, uint32_t count, uint32_t group_count,
                                 const KeyOptions *options);

/* Keys that are equal exactly within a group, in no useful order.  */
const Ordering *ordering_of_groups(const ColumnKey *keys, uint32_t count,
                                   const KeyOptions *options);
