/* A preload that acts as glibc does when another allocator has replaced its own. The first
 * malloc_trim then sets up the heap, and a call that comes meanwhile crashes. That first call is
 * slow here, and later ones make the file `trimmed`. */
#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

int malloc_trim(size_t pad) {
  static atomic_bool has_begun, is_set_up;
  (void)pad;
  if (!atomic_exchange(&has_begun, 1)) {
    usleep(300000);
    is_set_up = 1;
  } else if (is_set_up) {
    close(creat("trimmed", 0600));
  } else {
    abort();
  }
  return 0;
}
