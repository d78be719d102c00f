/* An HTTP server for pages of plain text, in a thread of its own. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"

/* Returns whether there is such a page. */
typedef bool page_printer(FILE *out, const char *path);

/* Call once. address is [HOST]:PORT, and no host means every address, of IPv4 and IPv6. */
int http_serve(const char *address, page_printer *print, struct error *err);
