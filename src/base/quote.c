/* Escaping and quoting text for messages. */
#include "base/quote.h"

#include "base/character.h"

#include <langinfo.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  SHOWN_CHARACTERS = 60,
  MOST_PER_BYTE = 12 /* that any way of quoting here turns one byte into */
};

char *formatted(const char *format, ...) {
  va_list arguments;
  char *text;
  va_start(arguments, format);
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0)
    fatal("memory exhausted");
  return reallocate(text, (size_t)size + 1, 1);
}

uint32_t take_character(Span *text) {
  Character first = character_at(text->bytes, text->bytes + text->size);
  *text = span_of(text->bytes + first.size, text->size - first.size);
  return first.code % STRAY_BYTE;
}

/* Takes one character off `text` into `character`, and says whether a terminal can show it. */
static bool take_visible(Span *text, bool in_utf8, Span *character) {
  *character = *text;
  uint32_t code = take_character(text);
  character->size -= text->size;
  return character->size == 1 ? code >= ' ' && code < 0x7f : in_utf8 && code >= 0xa0;
}

static char *put_escaped(char *out, Span character, bool in_octal) {
  for (uint32_t k = 0; k < character.size; k++) {
    uint8_t byte = character.bytes[k];
    if (byte >= '\a' && byte <= '\r')
      out += sprintf(out, "\\%c", "abtnvfr"[byte - '\a']);
    else
      out += sprintf(out, in_octal ? "\\%03o" : "\\x%02x", byte);
  }
  return out;
}

static char *escaped(Span text, size_t most_characters) {
  char *result = allocate(LESSER(text.size, most_characters) + 1, MOST_PER_BYTE), *out = result;
  for (Span character; text.size && most_characters; most_characters--)
    out = take_visible(&text, true, &character) ? mempcpy(out, character.bytes, character.size)
                                                : put_escaped(out, character, false);
  out = stpcpy(out, text.size ? "..." : "");
  return reallocate(result, (size_t)(out - result) + 1, 1);
}

const char *printable(const void *bytes, size_t size) {
  return escaped(span_of(bytes, size), SHOWN_CHARACTERS);
}

const char *quoted(const void *bytes, size_t size) {
  char *text = escaped(span_of(bytes, size), SHOWN_CHARACTERS), *result = formatted("\"%s\"", text);
  free(text);
  return result;
}

const char *printable_name(const char *name) { return escaped(span_of_string(name), SIZE_MAX); }

static bool locale_is_utf8(void) {
  locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
  if (!locale)
    return false;
  bool is_utf8 = strcmp(nl_langinfo_l(CODESET, locale), "UTF-8") == 0;
  freelocale(locale);
  return is_utf8;
}

const char *locale_quoted(const char *text) {
  bool in_utf8 = locale_is_utf8();
  const char *closing = in_utf8 ? "\u2019" : "'";
  Span rest = span_of_string(text), character;
  char *result = allocate(rest.size + 1, MOST_PER_BYTE);
  char *out = stpcpy(result, in_utf8 ? "\u2018" : "'");
  while (rest.size) {
    if (!take_visible(&rest, in_utf8, &character)) {
      out = put_escaped(out, character, true);
      continue;
    }
    if (character.bytes[0] == '\\' ||
        strncmp((const char *)character.bytes, closing, strlen(closing)) == 0)
      *out++ = '\\';
    out = mempcpy(out, character.bytes, character.size);
  }
  strcpy(out, closing);
  return result;
}

const char *shell_quoted(const char *text) {
  bool in_utf8 = locale_is_utf8(), all_visible = true, in_escapes = false;
  Span rest = span_of_string(text), character;
  char *result = allocate(rest.size + 1, MOST_PER_BYTE), *out = stpcpy(result, "'");
  while (rest.size) {
    bool visible = take_visible(&rest, in_utf8, &character);
    all_visible &= visible;
    if (character.bytes[0] == '\'')
      out = stpcpy(out, "'\\''");
    else if (visible)
      out = mempcpy(stpcpy(out, in_escapes ? "''" : ""), character.bytes, character.size);
    else
      out = put_escaped(stpcpy(out, in_escapes ? "" : "'$'"), character, true);
    in_escapes = !visible;
  }
  strcpy(out, "'");

  if (!all_visible || !*text || strpbrk(text, "!\"$&()*;<=>?[\\^`|"))
    return result;
  if (strchr(text, '\''))
    return strpbrk(text + 1, "#~") || strpbrk(text, "{}") ? result : formatted("\"%s\"", text);
  bool is_special = strpbrk(text, " :") || strchr("#~", *text) || (strchr("{}", *text) && !text[1]);
  return is_special ? result : text;
}
