#include "util/error.h"

#include <string.h>

#include "util/text.h"

int error_set(struct error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_vformat(err->message, sizeof(err->message), format, args);
	va_end(args);
	err->code = code;
	if (code)
		TEXT_APPEND(err->message, ": %s", strerror(code));
	return -1;
}

int error_wrap(struct error *err, const char *format, ...)
{
	struct error cause = *err;
	va_list args;

	va_start(args, format);
	text_vformat(err->message, sizeof(err->message), format, args);
	va_end(args);
	TEXT_APPEND(err->message, ": %s", cause.message);
	return -1;
}
