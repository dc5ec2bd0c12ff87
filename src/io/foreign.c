/* What files in other formats start with. */
#include "io/foreign.h"

#include "base/quote.h"

enum { ZIP_NAME_OFFSET = 30, TAR_MAGIC_OFFSET = 257 };

static const char IS_UTF_16[] = "UTF-16; convert it with iconv -f UTF-16 -t UTF-8",
                  IS_BZIP2[] = "compressed with bzip2; pipe it through bzcat",
                  IS_WORKBOOK[] = "a workbook; convert it with xlsx2csv, or save it as CSV",
                  IS_NESTED[] = "compressed twice; pipe it through zstdcat";

/* The first that fits counts. */
static const struct {
  const char *magic;
  size_t offset; /* of `more`, which must be there too */
  const char *more, *description;
} FORMATS[] = {
    {"\xff\xfe", 0, "", IS_UTF_16},
    {"\xfe\xff", 0, "", IS_UTF_16},
    {"\x1f\x8b", 0, "", IS_NESTED},
    {"\x28\xb5\x2f\xfd", 0, "", IS_NESTED},
    {"\xfd\x37\x7a\x58\x5a", 0, "", "compressed with xz; pipe it through xzcat"},
    {"\x04\x22\x4d\x18", 0, "", "compressed with lz4; pipe it through lz4cat"},
    {"BZh", 4, "1AY&SY", IS_BZIP2},
    {"BZh", 4, "\x17rE8P\x90", IS_BZIP2},
    {"PK\3\4", ZIP_NAME_OFFSET, "[Content_Types].xml", IS_WORKBOOK},
    {"PK\3\4", ZIP_NAME_OFFSET, "_rels/", IS_WORKBOOK},
    {"PK\3\4", ZIP_NAME_OFFSET, "docProps/", IS_WORKBOOK},
    {"PK\3\4", ZIP_NAME_OFFSET, "xl/", IS_WORKBOOK},
    {"PK\3\4", 0, "", "a zip archive; pipe it from unzip -p"},
    {"\xd0\xcf\x11\xe0\xa1\xb1", 0, "", "an Excel workbook of the old kind; save it as CSV"},
    {"PAR1\x15", 0, "", "Parquet; convert it with duckdb -csv -c \"from 'FILE'\""},
    {"BAM\1", 0, "", "BAM; pipe it from samtools view"},
    {"BCF\2", 0, "", "BCF; pipe it from bcftools view"}};

static _Noreturn void refuse(const Head *head, const char *description) {
  fatal("%s: the input is %s", printable_name(head->source->name), description);
}

void refuse_foreign_format(Head *head) {
  for (size_t k = 0; k < sizeof FORMATS / sizeof *FORMATS; k++)
    if (head_has(head, 0, FORMATS[k].magic) && head_has(head, FORMATS[k].offset, FORMATS[k].more))
      refuse(head, FORMATS[k].description);
}

/* Without a BOM, UTF-16 shows in a first line whose every other byte is NUL. */
static bool is_bare_utf_16(Span line) {
  bool is_big_endian = line.size && line.bytes[0] == 0;
  if (line.size < 2 || line.size % 2 != is_big_endian)
    return false;
  for (uint32_t at = 0; at < line.size; at++)
    if ((line.bytes[at] == 0) != (at % 2 != is_big_endian))
      return false;
  return true;
}

static bool is_tar(Span line) {
  return line.size > TAR_MAGIC_OFFSET + 5 && line.bytes[TAR_MAGIC_OFFSET - 1] == 0 &&
         memcmp(line.bytes + TAR_MAGIC_OFFSET, "ustar", 5) == 0;
}

static bool is_json_object(Span line) {
  return line.size > 2 && line.bytes[0] == '{' && line.bytes[line.size - 1] == '}' &&
         memmem(line.bytes, line.size, "\":", 2);
}

void refuse_foreign_line(const Head *head, Span line, bool wants_header) {
  if (is_bare_utf_16(line))
    refuse(head, formatted("UTF-16; convert it with iconv -f UTF-16%s -t UTF-8",
                           line.bytes[0] == 0 ? "BE" : "LE"));
  if (is_tar(line))
    refuse(head, "a tar archive; unpack it, and name its files");
  if (wants_header && is_json_object(line))
    refuse(head, "JSON lines; convert it with mlr --ijsonl --ocsv cat");
}
