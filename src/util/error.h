/* An error that carries errno and gains context on its way up to main. */
#pragma once

struct error {
	int code; /* an errno value, or 0 */
	char message[768];
};

/* Sets the message, followed by strerror(code) unless code is 0. Returns -1. */
int error_set(struct error *err, int code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Puts "context: " in front of the message. Returns -1. */
int error_wrap(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
