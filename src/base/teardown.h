/* Leaving without waiting for a driver to clean up, which it does when its last file is closed. */
#pragma once

/* Has the kernel close the open files whose paths begin so once the process has gone, in a thread
 * of its own. Where it cannot, they are closed as usual. */
void close_after_exit(const char *prefix);
