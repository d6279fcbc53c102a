// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <microhttpd.h>
#include <netdb.h>
#include <string.h>

#include "http.h"
#include "metrics.h"
#include "options.h"
#include "program.h"
#include "text.h"

#define MAX_CONNECTIONS	32
#define IDLE_SECONDS	10

static struct MHD_Daemon *server;

#pragma GCC diagnostic ignored "-Wunused-parameter"
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **request)
{
	unsigned int status = MHD_HTTP_OK;
	struct MHD_Response *response;
	enum MHD_Result result;
	size_t size;
	char *text;
	FILE *body = open_memstream(&text, &size);

	if (!body)
		return MHD_NO;
	if (strcmp(url, "/metrics"))
		status = MHD_HTTP_NOT_FOUND;
	else if (strcmp(method, MHD_HTTP_METHOD_GET) && strcmp(method, MHD_HTTP_METHOD_HEAD))
		status = MHD_HTTP_METHOD_NOT_ALLOWED;
	if (status == MHD_HTTP_OK)
		metrics_write(body);
	else
		fputs("GET /metrics\n", body);
	fclose(body);

	response = MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE);
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
				"text/plain; version=0.0.4; charset=utf-8");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static int open_listener(char *address)
{
	const struct addrinfo wanted = { .ai_socktype = SOCK_STREAM };
	char *port = strrchr(address, ':'), *host;
	struct addrinfo *found;
	int fd, error;

	if (!port || port == address)
		errx(EXIT_USAGE, "--listen takes HOST:PORT or none, not '%s'",
		     text_clean(address, NI_MAXHOST).s);
	*port++ = '\0';
	option_number("the port of --listen", port, 1, 65535);
	host = address + (*address == '[');
	host[strcspn(host, "]")] = '\0';
	error = getaddrinfo(host, port, &wanted, &found);
	if (error)
		errx(EXIT_USAGE, "--listen: '%s': %s", text_clean(host, NI_MAXHOST).s,
		     gai_strerror(error));

	fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, found->ai_addr, found->ai_addrlen) || listen(fd, SOMAXCONN))
		err(1, "cannot listen on %s port %s", host, port);
	freeaddrinfo(found);
	return fd;
}

int http_listen(char *address)
{
	server = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer, NULL,
				  MHD_OPTION_LISTEN_SOCKET, open_listener(address),
				  MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
				  MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	if (!server)
		errx(1, "cannot start the HTTP server");
	return MHD_get_daemon_info(server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

double http_serve(void)
{
	MHD_UNSIGNED_LONG_LONG milliseconds;

	if (!server)
		return INFINITY;
	MHD_run(server);
	return MHD_get_timeout(server, &milliseconds) ? milliseconds / 1e3 : INFINITY;
}
