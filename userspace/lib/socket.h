/* SPDX-License-Identifier: GPL-2.0 */
/* Where the daemon and its clients meet. */
#ifndef TLBHUSH_SOCKET_H
#define TLBHUSH_SOCKET_H

#include <sys/socket.h>
#include <sys/un.h>

#define RUN_DIR		"/run/tlbhush"
#define DAEMON_SOCKET	RUN_DIR "/tlbhushd.sock"

/* Exits if @path is too long for a socket. */
struct sockaddr_un socket_address(const char *path);

#endif
