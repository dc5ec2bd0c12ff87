/* Arguments that only GNU sort's options take. Errors end the process as they do there. */
#pragma once

#include <stddef.h>

/* The option letter that an argument of --sort, or of --check, stands for. */
int sort_word_letter(const char *word);
int check_word_letter(const char *word);

unsigned batch_size_parse(const char *text);

/* As shell_quoted, but in quotes even if the name needs none. */
const char *shell_quoted_always(const char *name);

typedef struct {
  char **names;
  size_t count;
} FileList;

void file_list_add(FileList *files, char *name);

/* The names in the file of --files0-from. */
FileList file_list_read(const char *path);
