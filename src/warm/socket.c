#include "warm/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Long enough for a keeper that is starting again; one that is stopped is then ignored. */
static const struct timeval PATIENCE = {.tv_sec = 5};

static int kept_if(bool is_good, int fd) {
  if (!is_good && fd >= 0)
    close(fd);
  return is_good ? fd : -1;
}

/* It never takes the place of a standard stream that is closed. */
static int new_socket(const char *path, struct sockaddr_un *address) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  if (!*path || strlen(path) >= sizeof address->sun_path)
    return -1;
  memcpy(address->sun_path, path, strlen(path));
  int first = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (first < 0 || first > STDERR_FILENO)
    return first;
  int moved = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(first);
  return moved;
}

static bool is_same_user(int socket) {
  struct ucred peer;
  return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) &&
         peer.uid == geteuid();
}

int socket_listen(const char *path) {
  struct sockaddr_un address;
  int fd = new_socket(path, &address);
  return kept_if(fd >= 0 && !bind(fd, (struct sockaddr *)&address, sizeof address) &&
                     !listen(fd, SOMAXCONN),
                 fd);
}

int socket_accept(int listener) {
  int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
  return kept_if(fd >= 0 && is_same_user(fd), fd);
}

int socket_connect(const char *path) {
  struct sockaddr_un address;
  int fd = new_socket(path, &address);
  return kept_if(fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &PATIENCE, sizeof PATIENCE) &&
                     !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &PATIENCE, sizeof PATIENCE) &&
                     !connect(fd, (struct sockaddr *)&address, sizeof address) && is_same_user(fd),
                 fd);
}

bool socket_send(int socket, const void *message, size_t size) {
  return TEMP_FAILURE_RETRY(send(socket, message, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

bool socket_receive(int socket, void *message, size_t size) {
  return TEMP_FAILURE_RETRY(recv(socket, message, size, MSG_TRUNC)) == (ssize_t)size;
}

/* A message of one byte, with room for a descriptor. */
typedef struct {
  struct msghdr message;
  struct iovec data;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
  char byte;
} Envelope;

static struct msghdr *prepare(Envelope *envelope) {
  *envelope = (Envelope){.message = {.msg_iov = &envelope->data,
                                     .msg_iovlen = 1,
                                     .msg_control = envelope->control,
                                     .msg_controllen = sizeof envelope->control},
                         .data = {&envelope->byte, 1}};
  return &envelope->message;
}

bool socket_send_file(int socket, int fd) {
  Envelope envelope;
  struct msghdr *message = prepare(&envelope);
  struct cmsghdr *header = CMSG_FIRSTHDR(message);
  *header = (struct cmsghdr){
      .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(header), &fd, sizeof fd);
  return sendmsg(socket, message, MSG_NOSIGNAL) == 1;
}

int socket_receive_file(int socket) {
  Envelope envelope;
  struct msghdr *message = prepare(&envelope);
  int fd = -1;
  if (TEMP_FAILURE_RETRY(recvmsg(socket, message, MSG_CMSG_CLOEXEC)) == 1 && CMSG_FIRSTHDR(message))
    memcpy(&fd, CMSG_DATA((struct cmsghdr *)envelope.control), sizeof fd);
  return fd;
}

bool socket_has_news(int socket, int milliseconds) {
  struct pollfd watched = {.fd = socket, .events = POLLIN};
  return TEMP_FAILURE_RETRY(poll(&watched, 1, milliseconds)) > 0;
}
