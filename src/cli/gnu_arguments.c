#include "cli/gnu_arguments.h"

#include "base/quote.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

typedef struct {
  const char *word;
  int letter;
} Word;

/* Synonyms are neighbours, and each list ends with no word. */
static const Word SORT_WORDS[] = {
    {"general-numeric", 'g'}, {"human-numeric", 'h'}, {"month", 'M'}, {"numeric", 'n'},
    {"random", 'R'},          {"version", 'V'},       {NULL, 0}};
static const Word CHECK_WORDS[] = {
    {"quiet", 'C'}, {"silent", 'C'}, {"diagnose-first", 'c'}, {NULL, 0}};

static int word_letter(const char *option, const char *text, const Word *words) {
  for (const Word *word = words; word->word && *text; word++)
    if (strncmp(word->word, text, strlen(text)) == 0)
      return word->letter;
  warnx("%s argument %s for %s", *text ? "invalid" : "ambiguous", locale_quoted(text),
        locale_quoted(option));
  fputs("Valid arguments are:", stderr);
  for (const Word *word = words; word->word; word++) {
    bool is_synonym = word > words && word[-1].letter == word->letter;
    fprintf(stderr, "%s%s", is_synonym ? ", " : "\n  - ", locale_quoted(word->word));
  }
  fprintf(stderr, "\nTry '%s --help' for more information.\n", program_invocation_name);
  leave(EXIT_FAILURE); /* as GNU sort does, for this error alone */
}

int sort_word_letter(const char *word) { return word_letter("--sort", word, SORT_WORDS); }
int check_word_letter(const char *word) { return word_letter("--check", word, CHECK_WORDS); }

unsigned batch_size_parse(const char *text) {
  enum { STANDARD_STREAMS = 3 };
  char *end;
  unsigned long long size = strtoull(text, &end, 10);
  if (end == text || memchr(text, '-', (size_t)(end - text)))
    fatal("invalid --batch-size argument '%s'", printable_name(text));
  if (*end)
    fatal("invalid suffix in --batch-size argument '%s'", printable_name(text));
  if (size < 2) {
    warnx("invalid --batch-size argument %s", locale_quoted(text));
    fatal("minimum --batch-size argument is %s", locale_quoted("2"));
  }
  struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &files);
  unsigned largest = (unsigned)LESSER(files.rlim_cur - STANDARD_STREAMS, UINT_MAX);
  if (size > largest) {
    warnx("--batch-size argument %s too large", locale_quoted(text));
    fatal("maximum --batch-size argument with current rlimit is %u", largest);
  }
  return (unsigned)size;
}

void file_list_add(FileList *files, char *name) {
  bool is_full = (files->count & (files->count - 1)) == 0; /* the room doubles */
  if (is_full)
    files->names = reallocate(files->names, 2 * files->count + 1, sizeof name);
  files->names[files->count++] = name;
}

const char *shell_quoted_always(const char *name) {
  const char *text = shell_quoted(name);
  return strcmp(text, name) == 0 ? formatted("'%s'", name) : text;
}

FileList file_list_read(const char *path) {
  FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
  if (!stream) {
    const char *cause = strerror(errno);
    fatal("open failed: %s: %s", shell_quoted(path), cause);
  }
  FileList files = {NULL, 0};
  char *name = NULL;
  for (size_t room = 0; getdelim(&name, &room, '\0', stream) >= 0;) {
    if (strcmp(name, "-") == 0)
      fatal("when reading file names from standard input, no file name of '-' allowed");
    if (!*name)
      fatal("%s:%zu: invalid zero-length file name", shell_quoted(path), files.count + 1);
    file_list_add(&files, formatted("%s", name));
  }
  if (!feof(stream))
    fatal("cannot read file names from %s", shell_quoted_always(path));
  if (files.count == 0)
    fatal("no input from %s", shell_quoted_always(path));
  free(name);
  if (stream != stdin)
    fclose(stream);
  return files;
}
