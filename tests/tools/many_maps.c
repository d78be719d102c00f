/* Makes 100,000 shared mappings, as a loader that keeps its tensors does. */
#include <stdio.h>
#include <sys/mman.h>

int main(void)
{
	for (int i = 0; i < 100000; i++)
		if (mmap(NULL, 1, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) {
			perror("mmap");
			return 1;
		}
	return 0;
}
