/* The Unix socket between a command and the keeper. Functions that give a descriptor give -1 on
 * failure, and none raises SIGPIPE. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

int socket_listen(const char *path);

/* Both fail unless the other side is of the same user. */
int socket_accept(int listener);
int socket_connect(const char *path);

/* One whole message of exactly this size. */
bool socket_send(int socket, const void *message, size_t size);
bool socket_receive(int socket, void *message, size_t size);

bool socket_send_file(int socket, int fd);
int socket_receive_file(int socket);

/* Waits so long for the other side to close or to send, and gives whether it has. */
bool socket_has_news(int socket, int milliseconds);
