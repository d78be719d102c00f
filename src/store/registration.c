#include "store/registration.h"

#include "util/text.h"

static const char *const names[] = { "--runtime", "--former", "--policy" };

size_t registration_parse(char *const *words, struct registration *registration)
{
	const char **values[] = { &registration->runtime, &registration->former,
		                  &registration->policy };
	size_t count = 0;

	*registration = (struct registration){ 0 };
	for (size_t i = 0; words && words[count] && i < ARRAY_SIZE(names);) {
		const char *rest = text_after(words[count], names[i]);

		if (!rest || (*rest ? *rest != '=' : !words[count + 1])) {
			i++;
			continue;
		}
		*values[i] = *rest ? rest + 1 : words[count + 1];
		count += *rest ? 1 : 2;
		i = 0;
	}
	return count;
}

void registration_add_words(const struct registration *registration, struct strv *words)
{
	const char *values[] = { registration->runtime, registration->former,
		                 registration->policy };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (values[i])
			strv_add_all(words,
			             (char *[]){ (char *)names[i], (char *)values[i], NULL });
}
