/* Keeps signals and stuck output from stopping a program that others depend on. */
#pragma once

/* Ends with status 0 at SIGTERM or SIGINT, and outlives a write that fails. */
void service_handle_signals(void);

/* Outlives a write to a pipe that nobody reads, or past the limit on a file's size. */
void service_survive_failed_writes(void);

/* From now on, a line on stdout or stderr that nothing is ready to read is lost, and is no hold-up.
 */
void service_never_wait_for_output(void);
