/* The main function of a unit test program. */
#pragma once

#include <check.h>
#include <stdlib.h>

/* tests ends in NULL. */
static inline int run_suite(const char *name, const TTest *const *tests)
{
	Suite *suite = suite_create(name);
	TCase *all = tcase_create(name);
	SRunner *runner = srunner_create(suite);

	for (; *tests; tests++)
		tcase_add_test(all, *tests);
	tcase_set_timeout(all, 120);
	suite_add_tcase(suite, all);
	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
