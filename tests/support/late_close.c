/* Leaves its pipes to be closed after its exit, as a command does with the files of a GPU. */
#include "base/teardown.h"

#include <unistd.h>

int main(void) {
  close_after_exit("pipe:");
  _exit(3);
}
