/* A preload whose strcoll does not follow the C library's tables. */
#include <string.h>

int strcoll(const char *first, const char *second) { return strcmp(first, second); }
