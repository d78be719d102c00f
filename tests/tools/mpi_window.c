/* mpi_window MIB: the first rank fills a shared window, and the others check it. */
#if __has_include(<mpi.h>) /* only mpicc finds it, and the linters do not */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	MPI_Aint bytes = argc == 2 ? strtol(argv[1], NULL, 10) << 20 : 1;
	MPI_Win window;
	char *memory;
	int rank, unit;

	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Win_allocate_shared(rank ? 0 : bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory,
	                        &window);
	MPI_Win_shared_query(window, 0, &bytes, &unit, &memory);
	if (!rank)
		memset(memory, 'x', (size_t)bytes);
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank && memory[bytes - 1] == 'x')
		printf("shared %ldM\n", (long)(bytes >> 20));
	MPI_Win_free(&window);
	return MPI_Finalize();
}
#endif
