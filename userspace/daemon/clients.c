// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients.h"
#include "program.h"
#include "socket.h"

/*
 * Clients share the last few batches, so memory does not depend on how many
 * there are or how slow. One that falls further behind is disconnected: it
 * never sees a stream with a gap.
 */
#define BACKLOG	4

struct batch {
	char *text;
	size_t size;
};

struct client {
	LIST_ENTRY(client) link;
	int fd;
	bool greeted;
	unsigned long batch;	/* the next to send, */
	size_t offset;		/* and how much of it, or of the greeting, has gone */
};

static LIST_HEAD(, client) clients;
static struct batch greeting, batches[BACKLOG];
static unsigned long next_batch;
static struct client_counts counts;
static const char *socket_path;
static int listener, poller;

static void remove_socket(void)
{
	unlink(socket_path);
}

/* A daemon that was killed leaves a socket that nothing answers on. */
static void remove_stale_socket(const struct sockaddr_un *address)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	struct stat status;

	if (!lstat(address->sun_path, &status) && S_ISSOCK(status.st_mode) &&
	    connect(fd, address, sizeof(*address)) && errno == ECONNREFUSED)
		unlink(address->sun_path);
	close(fd);
}

static bool watch(int fd, unsigned int events, struct client *client)
{
	return !epoll_ctl(poller, EPOLL_CTL_ADD, fd,
			  &(struct epoll_event){ .events = events | EPOLLET, .data.ptr = client });
}

int clients_listen(const char *path, gid_t group)
{
	struct sockaddr_un address = socket_address(path);
	mode_t mask = umask(0117);

	remove_stale_socket(&address);
	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (bind(listener, &address, sizeof(address)))
		err(1, "cannot create the socket %s", path);
	umask(mask);
	socket_path = path;
	atexit(remove_socket);
	poller = epoll_create1(EPOLL_CLOEXEC);
	if (lchown(path, -1, group) || listen(listener, SOMAXCONN) || !watch(listener, EPOLLIN, NULL))
		err(1, "cannot listen on %s", path);
	return poller;
}

void clients_greet_with(const char *line)
{
	if (asprintf(&greeting.text, "%s\n", line) < 0)
		errx(1, "out of memory");
	greeting.size = strlen(greeting.text);
}

static void disconnect(struct client *client)
{
	LIST_REMOVE(client, link);
	close(client->fd);
	free(client);
	counts.connected--;
}

static void feed(struct client *client)
{
	while (!client->greeted || client->batch < next_batch) {
		struct batch *batch = client->greeted ? &batches[client->batch % BACKLOG] : &greeting;
		ssize_t sent = send(client->fd, batch->text + client->offset,
				    batch->size - client->offset, MSG_NOSIGNAL);

		if (sent < 0) {
			if (errno != EAGAIN)
				disconnect(client);
			return;
		}
		client->offset += sent;
		if (client->offset == batch->size) {
			client->offset = 0;
			client->batch += client->greeted;
			client->greeted = true;
		}
	}
}

static void accept_clients(void)
{
	int fd;

	while ((fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0) {
		struct client *client = allocate(1, sizeof(*client));

		client->fd = fd;
		client->batch = next_batch;
		LIST_INSERT_HEAD(&clients, client, link);
		counts.connected++;
		if (!watch(fd, EPOLLOUT, client))
			disconnect(client);
	}
}

void clients_serve(void)
{
	struct epoll_event ready[64];
	int count = epoll_wait(poller, ready, ARRAY_SIZE(ready), 0);

	for (int i = 0; i < count; i++) {
		if (!ready[i].data.ptr)
			accept_clients();
		else if (ready[i].events & (EPOLLHUP | EPOLLERR))
			disconnect(ready[i].data.ptr);
		else
			feed(ready[i].data.ptr);
	}
}

void clients_send(char *text, size_t size)
{
	struct batch *oldest = &batches[next_batch++ % BACKLOG];
	struct client *client, *next;

	free(oldest->text);
	*oldest = (struct batch){ text, size };
	for (client = LIST_FIRST(&clients); client; client = next) {
		next = LIST_NEXT(client, link);
		if (next_batch - client->batch > BACKLOG) {
			counts.dropped++;
			disconnect(client);
		} else {
			feed(client);
		}
	}
	/* Some may be waiting since we last ran out of descriptors. */
	accept_clients();
}

struct client_counts clients_count(void)
{
	return counts;
}
