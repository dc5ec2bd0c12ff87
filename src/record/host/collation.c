#include "record/host/collation.h"

#include <langinfo.h>

Collation collation_load(void) {
  /* nl_langinfo returns a number in the first bytes of its pointer. */
  union {
    const char *pointer;
    uint32_t number;
  } levels = {nl_langinfo(_NL_COLLATE_NRULES)};
  return (Collation){
      .level_count = levels.number,
      .rules = (const void *)nl_langinfo(_NL_COLLATE_RULESETS),
      .weights = (const void *)nl_langinfo(_NL_COLLATE_WEIGHTMB),
      .sequences = (const void *)nl_langinfo(_NL_COLLATE_EXTRAMB),
      .by_first_byte = (const void *)nl_langinfo(_NL_COLLATE_TABLEMB),
      .ranges = (const void *)nl_langinfo(_NL_COLLATE_INDIRECTMB),
  };
}

/* A negative entry of by_first_byte leads to a list of what may follow that byte. The list ends
 * with an empty sequence, which always matches. */
typedef struct {
  int32_t element; /* if negative, leads into `ranges`, and the bytes are a first and a last */
  uint8_t size;
  uint8_t bytes[];
} Sequence;

static const Sequence *first_sequence(const Collation *collation, int32_t entry) {
  return (const void *)(collation->sequences - entry);
}

static const Sequence *next_sequence(const Sequence *sequence) {
  size_t size =
      offsetof(Sequence, bytes) + (size_t)sequence->size * (sequence->element < 0 ? 2 : 1);
  return (const void *)((const int32_t *)sequence + (size + sizeof(int32_t) - 1) / sizeof(int32_t));
}

/* As memcmp, reading no further than the first difference. */
static int sequence_compare(const uint8_t *text, const uint8_t *bytes, size_t size) {
  for (size_t at = 0; at < size; at++)
    if (text[at] != bytes[at])
      return text[at] - bytes[at];
  return 0;
}

Element element_read(const Collation *collation, const uint8_t **text) {
  int32_t entry = collation->by_first_byte[*(*text)++];
  if (entry >= 0)
    return (Element)entry;
  const uint8_t *rest = *text;
  for (const Sequence *sequence = first_sequence(collation, entry);;
       sequence = next_sequence(sequence)) {
    size_t size = sequence->size;
    int order = sequence_compare(rest, sequence->bytes, size);
    if (sequence->element >= 0 && order == 0) {
      *text += size;
      return (Element)sequence->element;
    }
    if (sequence->element < 0 && order >= 0 &&
        sequence_compare(rest, sequence->bytes + size, size) <= 0) {
      *text += size;
      return (Element)
          collation->ranges[rest[size - 1] - sequence->bytes[size - 1] - sequence->element];
    }
  }
}

bool stands_alone(const Collation *collation, uint8_t byte) {
  int32_t entry = collation->by_first_byte[byte];
  if (entry >= 0)
    return true;
  const Sequence *sequence = first_sequence(collation, entry);
  while (sequence->size && sequence->bytes[0] >= 0x80)
    sequence = next_sequence(sequence);
  return sequence->size == 0;
}
