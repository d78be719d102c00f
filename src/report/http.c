#include "report/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <string.h>

#include "util/size.h"
#include "util/text.h"

enum {
	CLIENTS_MOST = 64,
	SILENCE_SECONDS = 10
};

static struct {
	page_printer *print;
	struct MHD_Connection *clients[CLIENTS_MOST]; /* a ring of the latest */
	size_t arrivals;
} server;

/* A newcomer takes the oldest client's place, so that slow ones cannot keep the kubelet out. */
static void note_client(void *unused, struct MHD_Connection *connection, void **context,
                        enum MHD_ConnectionNotificationCode change)
{
	struct MHD_Connection **place = *context;

	(void)unused;
	if (change == MHD_CONNECTION_NOTIFY_STARTED) {
		*context = place = &server.clients[server.arrivals++ % CLIENTS_MOST];
		if (*place)
			shutdown(MHD_get_connection_info(*place, MHD_CONNECTION_INFO_CONNECTION_FD)
			                 ->connect_fd,
			         SHUT_RDWR);
		*place = connection;
	} else if (*place == connection) {
		*place = NULL;
	}
}

static enum MHD_Result answer(void *unused, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size,
                              void **state) /* NOLINT(readability-non-const-parameter) */
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = must(open_memstream(&text, &length));
	bool is_known = server.print(out, text_in_list(method, "GET HEAD") ? url : "");

	(void)unused, (void)version, (void)upload, (void)upload_size, (void)state;
	fclose(out);

	struct MHD_Response *response =
		must(MHD_create_response_from_buffer(length, text, MHD_RESPMEM_MUST_FREE));

	MHD_add_response_header(response, "Content-Type",
	                        "text/plain; version=0.0.4; charset=utf-8");

	enum MHD_Result result = MHD_queue_response(
		connection, is_known ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, response);

	MHD_destroy_response(response);
	return result;
}

/* Returns the socket, or -1 with errno set. */
static int listen_at(const struct addrinfo *address)
{
	const int on = 1, off = 0;
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (address->ai_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
	if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
		return fd;
	close(fd);
	return -1;
}

int http_listen(const char *address, struct error *err)
{
	const struct addrinfo wanted = { .ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
	cleanup_close int ipv6 = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
	const char *every = ipv6 >= 0 ? "::" : "0.0.0.0";
	const char *colon = strrchr(address, ':');
	int bracket = *address == '[';
	cleanup_free char *host = text_new("%.*s", colon ? (int)(colon - address) - 2 * bracket : 0,
	                                   address + bracket);
	struct addrinfo *found;
	uint64_t port;

	if (!colon || !count_parse(colon + 1, &port) || port > UINT16_MAX ||
	    getaddrinfo(*host ? host : every, colon + 1, &wanted, &found) != 0)
		return error_set(
			err, 0,
			"--listen: \"%s\" is not an address such as :9747, 127.0.0.1:9747 or [::]:9747",
			address);

	int fd = listen_at(found), code = errno;

	freeaddrinfo(found);
	return fd >= 0 ? fd : error_set(err, code, "cannot listen on %s", address);
}

int http_serve(int listener, page_printer *print, struct error *err)
{
	server.print = print;

	/* Beyond the ring, the limit has room for those that are on their way out. */
	bool is_serving = MHD_start_daemon(
		MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, NULL, MHD_OPTION_LISTEN_SOCKET,
		listener, MHD_OPTION_CONNECTION_LIMIT, 2U * CLIENTS_MOST,
		MHD_OPTION_NOTIFY_CONNECTION, note_client, NULL, MHD_OPTION_CONNECTION_TIMEOUT,
		(unsigned)SILENCE_SECONDS, MHD_OPTION_END);

	return is_serving ? 0 : error_set(err, errno, "cannot start the HTTP server");
}
