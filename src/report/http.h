/* An HTTP server for pages of plain text, in a thread of its own. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"

/* Returns whether there is such a page. */
typedef bool page_printer(FILE *out, const char *path);

/* Returns a socket, or -1. address is [HOST]:PORT; no host means every address, of IPv4 and IPv6.
 */
int http_listen(const char *address, struct error *err);

/* Call once, with that socket. */
int http_serve(int listener, page_printer *print, struct error *err);
