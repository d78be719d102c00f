/* The yardstick: an empty C program, which also stands in for a hook, an engine or a runtime. */
int main(void)
{
	return 0;
}
