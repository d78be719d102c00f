/* Lists of strings, used as sets. */
#pragma once

#include "util/strv.h"
#include "util/text.h"

static inline bool strv_has(const struct strv *list, const char *item)
{
	strv_foreach(each, list)
		if (text_equal(each, item))
			return true;
	return false;
}
