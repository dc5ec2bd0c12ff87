/* gfilters-warm: runs a command beside a keeper of the GPU. This process is the parent of both. It
 * owns the socket, so that a keeper which has died can be replaced without a gap. */
#include "base/fatal.h"
#include "exec/gpu_library.h"
#include "warm/keeper.h"
#include "warm/socket.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const char HELP[] =
    "Usage: gfilters-warm COMMAND [ARGUMENT]...\n"
    "Run COMMAND, and keep the GPU started meanwhile for gscan, greduce-by-key,\n"
    "gsort and grank. With no usable GPU, just run COMMAND.\n"
    "\n"
    "  gfilters-warm ./nightly.sh\n"
    "  gfilters-warm make -j4\n"
    "\n"
    "      --help, --version\n";

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, MILLISECONDS_TO_LEAVE = 1000 };

static const int PASSED_SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

static struct {
  char directory[96], path[108];
  int listener, lifeline; /* the keeper leaves when the second is shut */
  pid_t keeper;
} warm = {.listener = -1};

static bool listen_under(const char *parent) {
  if (!parent || *parent != '/' ||
      snprintf(warm.directory, sizeof warm.directory, "%s/gfilters-warm.XXXXXX", parent) >=
          (int)sizeof warm.directory ||
      !mkdtemp(warm.directory))
    return false;
  snprintf(warm.path, sizeof warm.path, "%s/socket", warm.directory);
  warm.listener = socket_listen(warm.path);
  if (warm.listener < 0)
    rmdir(warm.directory);
  return warm.listener >= 0;
}

/* The keeper does this too, in case its parent is killed. */
static void stop_listening(void) {
  if (warm.listener < 0)
    return;
  close(warm.listener), unlink(warm.path), rmdir(warm.directory);
  warm.listener = -1;
}

static void give_up(void) {
  stop_listening();
  _exit(EXIT_TROUBLE);
}

/* Signals for the job, such as the terminal's, are not for the keeper. */
static _Noreturn void be_keeper(int lifeline) {
  sigset_t all;
  sigfillset(&all), sigprocmask(SIG_SETMASK, &all, NULL), setpgid(0, 0);
  prctl(PR_SET_NAME, "gfilters-keeper");
  /* What makes the start longer is no cost here. */
  setenv("CUDA_MODULE_LOADING", "EAGER", false);
  before_leaving(give_up);
  static Card card;
  Identity identity;
  card.window = keeper_choose_window();
  if (!gpu_library_identify(0, &identity) || !(card.backend = gpu_library_keep(0, &card.upkeep)) ||
      !keeper_open(&card, &identity))
    give_up();
  before_leaving(NULL);
  socket_send(lifeline, "", 1);
  keeper_serve(warm.listener, lifeline);
  stop_listening();
  keeper_close();
  leave(EXIT_SUCCESS);
}

static bool start_keeper(void) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
    return false;
  if (!(warm.keeper = fork())) {
    close(ends[0]);
    be_keeper(ends[1]);
  }
  close(ends[1]);
  warm.lifeline = ends[0];
  return warm.keeper > 0;
}

/* Only a keeper that had started is replaced. */
static void replace_keeper(bool had_started) {
  close(warm.lifeline);
  warm.keeper = 0;
  if (!had_started || !start_keeper())
    stop_listening();
}

static bool hears_of_start(void) { return socket_receive(warm.lifeline, &(char){0}, 1); }

/* A keeper stays for commands that are still at work in the background, and is not waited for. */
static void stop_keeper(void) {
  stop_listening();
  if (warm.keeper <= 0)
    return;
  shutdown(warm.lifeline, SHUT_WR);
  while (socket_has_news(warm.lifeline, MILLISECONDS_TO_LEAVE))
    if (!hears_of_start()) {
      waitpid(warm.keeper, NULL, 0);
      return;
    }
}

static _Noreturn void become(char **command) {
  execvp(*command, command);
  int error = errno;
  fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, printable_name(*command),
          strerror(error));
  _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* Blocks `awaited` here. The command gets the signals as we got them, and is killed if we are. */
static pid_t start_command(char **command, const sigset_t *awaited) {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, awaited, &mask);
  void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
  pid_t parent = getpid(), child = fork();
  if (child < 0)
    fatal("cannot start a process: %s", strerror(errno));
  if (child)
    return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent)
    raise(SIGKILL);
  setenv(WARM_VARIABLE, warm.path, true);
  signal(SIGCHLD, on_child), sigprocmask(SIG_SETMASK, &mask, NULL);
  become(command);
}

/* Gives the command's status, as waitpid does. */
static int supervise(char **command) {
  sigset_t awaited;
  sigemptyset(&awaited), sigaddset(&awaited, SIGCHLD);
  for (size_t i = 0; i < sizeof PASSED_SIGNALS / sizeof *PASSED_SIGNALS; i++)
    sigaddset(&awaited, PASSED_SIGNALS[i]);
  pid_t child = start_command(command, &awaited), first_keeper = warm.keeper;
  int status;
  while (waitpid(child, &status, WNOHANG) != child) {
    if (warm.keeper > 0 && waitpid(warm.keeper, NULL, WNOHANG))
      replace_keeper(warm.keeper == first_keeper || hears_of_start());
    siginfo_t info;
    int number = sigwaitinfo(&awaited, &info);
    /* The terminal's keys have reached the command already. */
    bool is_typed = (number == SIGINT || number == SIGQUIT) && info.si_code == SI_KERNEL;
    if (number > 0 && number != SIGCHLD && !is_typed)
      kill(child, number);
  }
  return status;
}

static _Noreturn void end_like(int status) {
  if (WIFEXITED(status))
    leave(WEXITSTATUS(status));
  int number = WTERMSIG(status);
  sigset_t none;
  sigemptyset(&none), prctl(PR_SET_DUMPABLE, 0);
  signal(number, SIG_DFL), sigprocmask(SIG_SETMASK, &none, NULL), raise(number);
  leave(128 + number);
}

static _Noreturn void answer(const char *text) {
  if (fputs(text, stdout) < 0 || fflush(stdout))
    fatal("write error: %s", strerror(errno));
  leave(EXIT_SUCCESS);
}

static char **command_of(char **words) {
  if (*words && !strcmp(*words, "--help"))
    answer(HELP);
  if (*words && !strcmp(*words, "--version"))
    answer("gfilters-warm (gfilters) " PACKAGE_VERSION "\n");
  if (*words && !strcmp(*words, "--"))
    words++;
  else if (*words && **words == '-')
    fatal("unrecognized option %s; try --help", quoted(*words, strlen(*words)));
  if (!*words)
    fatal("a command is needed; try --help");
  return words;
}

int main(int argc, char **argv) {
  char **command = command_of(argv + (argc > 0));
  bool is_listening =
      !gpu_library_is_warm(0) && (listen_under(getenv("XDG_RUNTIME_DIR")) ||
                                  listen_under(getenv("TMPDIR")) || listen_under("/tmp"));
  if (!is_listening || !start_keeper() || !hears_of_start()) {
    stop_keeper();
    become(command);
  }
  before_leaving(stop_listening);
  int status = supervise(command);
  stop_keeper();
  end_like(status);
}
