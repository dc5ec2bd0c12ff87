/* On a terminal the line is redrawn in place; anywhere else, lines are added ever more seldom.
 *
 * The commands of a pipeline share the terminal by record locks on it, which end with their
 * process. The first to draw owns the line, and none draws while another writes there. */
#include "exec/progress.h"

#include "base/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ERASE_REST "\033[K"
#define WIPE "\r" ERASE_REST

static const double AUTO_DELAY = 2, REDRAW_SECONDS = 0.2, FIRST_LOG = 1, LONGEST_LOG_GAP = 60;

enum { LINE_ROOM = 200, TICKER_STACK = 128 << 10, MORE_THAN_TYPED = 1 << 20 };

/* The bytes that are locked, among those of our process group. A writer adds its process id. */
enum { LOCK_DRAWING, LOCK_OWNER, LOCK_WRITERS, LOCKS = 1 << 23 };

static struct {
  pthread_mutex_t guard;
  _Atomic bool running, shown;
  bool in_place, is_auto;
  bool may_be_typed; /* the input may be coming from the terminal */
  const char *command, *phase;
  const _Atomic uint64_t *done;
  uint64_t total;
  double start, phase_start, due;
} progress = {.guard = PTHREAD_MUTEX_INITIALIZER};

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* ---- The text ---- */

typedef struct {
  char text[LINE_ROOM];
  size_t size, room;
} Line;

/* Once a part does not fit, it and the rest are left out. */
__attribute__((format(printf, 2, 3))) static void add(Line *line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size =
      (size_t)vsnprintf(line->text + line->size, LINE_ROOM - line->size, format, arguments);
  va_end(arguments);
  if (line->size + size <= line->room)
    line->size += size;
  else
    line->room = 0;
  line->text[line->size] = '\0';
}

static void add_bytes(Line *line, const char *before, double bytes, const char *after) {
  static const char *const UNITS[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < sizeof UNITS / sizeof *UNITS; unit++)
    bytes /= 1000;
  add(line, "%s%.*f %s%s", before, unit && bytes < 99.95, bytes, UNITS[unit], after);
}

static void add_time(Line *line, const char *before, double seconds, const char *after) {
  unsigned whole = (unsigned)LESSER(seconds + 0.5, 1e9);
  if (whole < 3600)
    add(line, "%s%u:%02u%s", before, whole / 60, whole % 60, after);
  else
    add(line, "%s%u:%02u:%02u%s", before, whole / 3600, whole / 60 % 60, whole % 60, after);
}

/* Such as "gsort: read 25%, 1.2 GB of 4.8 GB, 400 MB/s, 0:09 left". */
static Line describe(double now, size_t room) {
  Line line = {.room = LESSER(room, LINE_ROOM - 1)};
  double done = (double)*progress.done, total = (double)progress.total;
  double seconds = now - progress.phase_start;
  bool has_end = total > 0 && done <= total;
  add(&line, "%s: %s", progress.command, progress.phase);
  if (has_end)
    add(&line, " %d%%,", (int)(100 * done / total));
  if (has_end || done > 0)
    add_bytes(&line, " ", done, "");
  if (has_end)
    add_bytes(&line, " of ", total, "");
  if (done > 0 && seconds > 0)
    add_bytes(&line, ", ", done / seconds, "/s");
  if (has_end && done > 0)
    add_time(&line, ", ", seconds * (total - done) / done, " left");
  else
    add_time(&line, ", ", seconds, " so far");
  return line;
}

/* ---- The terminal ---- */

static struct flock lock_range(short type, off_t first, off_t count) {
  return (struct flock){
      .l_type = type, .l_start = (off_t)getpgrp() * LOCKS + first, .l_len = count};
}

static bool set_lock(int command, short type, off_t byte) {
  struct flock range = lock_range(type, byte, 1);
  return !fcntl(STDERR_FILENO, command, &range);
}

static bool others_hold(off_t first, off_t count) {
  struct flock range = lock_range(F_WRLCK, first, count);
  return !fcntl(STDERR_FILENO, F_GETLK, &range) && range.l_type != F_UNLCK;
}

static bool others_write(void) { return others_hold(LOCK_WRITERS, LOCKS - LOCK_WRITERS); }
static bool in_foreground(void) { return tcgetpgrp(STDERR_FILENO) == getpgrp(); }

static size_t terminal_width(void) {
  struct winsize size;
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || !size.ws_col ? 80 : size.ws_col;
}

static void draw(double now) {
  set_lock(F_SETLKW, F_WRLCK, LOCK_DRAWING);
  progress.shown = (!progress.is_auto || in_foreground()) && !others_write() &&
                   set_lock(F_SETLK, F_WRLCK, LOCK_OWNER);
  /* Some terminals wrap as soon as the last column is filled. */
  if (progress.shown)
    dprintf(STDERR_FILENO, "\r%s" ERASE_REST, describe(now, terminal_width() - 1).text);
  set_lock(F_SETLK, F_UNLCK, LOCK_DRAWING);
}

/* Wipes the line, whoever drew it. A writer keeps the terminal until it exits. */
static void wipe(bool as_writer) {
  set_lock(F_SETLKW, F_WRLCK, LOCK_DRAWING);
  if ((progress.shown || (as_writer && others_hold(LOCK_OWNER, 1))) && !others_write())
    dprintf(STDERR_FILENO, WIPE);
  progress.shown = false;
  set_lock(F_SETLK, F_UNLCK, LOCK_OWNER);
  if (as_writer)
    set_lock(F_SETLK, F_WRLCK, LOCK_WRITERS + getpid());
  set_lock(F_SETLK, F_UNLCK, LOCK_DRAWING);
}

static void wipe_and_die(int number) {
  progress.running = false;
  if (progress.shown)
    (void)!write(STDERR_FILENO, WIPE, sizeof WIPE - 1);
  raise(number);
}

static void wipe_on_signals(void) {
  static const int ENDING[] = {SIGINT, SIGTERM, SIGPIPE};
  struct sigaction wiping = {.sa_handler = wipe_and_die, .sa_flags = (int)SA_RESETHAND}, before;
  for (size_t i = 0; i < sizeof ENDING / sizeof *ENDING; i++)
    if (!sigaction(ENDING[i], NULL, &before) && before.sa_handler == SIG_DFL)
      sigaction(ENDING[i], &wiping, NULL);
}

/* ---- When ---- */

static void show_if_due(void) {
  pthread_mutex_lock(&progress.guard);
  double now = seconds_now();
  progress.may_be_typed &= progress.total + *progress.done < MORE_THAN_TYPED;
  if (progress.running && progress.phase && !progress.may_be_typed && now >= progress.due) {
    if (progress.in_place)
      draw(now);
    else
      dprintf(STDERR_FILENO, "%s\n", describe(now, LINE_ROOM).text);
    progress.due = now + (progress.in_place ? REDRAW_SECONDS / 2
                                            : LESSER(now - progress.start, LONGEST_LOG_GAP));
  }
  pthread_mutex_unlock(&progress.guard);
}

static void *tick(void *unused) {
  while (progress.running) {
    nanosleep(&(struct timespec){.tv_nsec = (long)(REDRAW_SECONDS * 1e9)}, NULL);
    show_if_due();
  }
  return unused;
}

static void stop(bool as_writer) {
  pthread_mutex_lock(&progress.guard);
  progress.running = false;
  if (progress.in_place)
    wipe(as_writer);
  pthread_mutex_unlock(&progress.guard);
}

static void leaving_hook(void) { stop(true); }

void progress_start(ProgressChoice choice, const _Atomic uint64_t *done) {
  const char *terminal = getenv("TERM");
  progress.in_place =
      choice != PROGRESS_NEVER && isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
  if (choice != PROGRESS_ALWAYS && !progress.in_place)
    return;
  progress.is_auto = choice == PROGRESS_AUTO;
  progress.may_be_typed = progress.is_auto && isatty(STDIN_FILENO);
  progress.command = printable_name(program_invocation_short_name);
  progress.done = done;
  progress.start = seconds_now();
  progress.due = progress.start + (progress.is_auto    ? AUTO_DELAY
                                   : progress.in_place ? 0
                                                       : FIRST_LOG);
  progress.running = true;
  before_leaving(leaving_hook);
  if (progress.in_place)
    wipe_on_signals();

  pthread_t ticker;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, TICKER_STACK);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_create(&ticker, &attributes, tick, NULL);
  pthread_attr_destroy(&attributes);
}

void progress_phase(const char *name, uint64_t total, double seconds) {
  if (!progress.running)
    return;
  pthread_mutex_lock(&progress.guard);
  progress.phase = name, progress.total = total;
  progress.phase_start = seconds_now() - seconds;
  pthread_mutex_unlock(&progress.guard);
  show_if_due();
}

void progress_before_output(void) {
  struct stat output, errors;
  if (!progress.running || fstat(STDOUT_FILENO, &output) || fstat(STDERR_FILENO, &errors))
    return;
  if ((output.st_dev == errors.st_dev && output.st_ino == errors.st_ino) ||
      (progress.in_place && isatty(STDOUT_FILENO)))
    stop(true);
  /* What reads the pipe may put it on the terminal, as `head` and `less` do. */
  else if (progress.is_auto && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode)))
    stop(false);
}

void progress_stop(void) {
  if (!progress.done)
    return;
  bool logs = progress.running && !progress.in_place;
  leaving_hook();
  if (logs)
    dprintf(STDERR_FILENO, "%s: done in %.1f s\n", progress.command,
            seconds_now() - progress.start);
}
