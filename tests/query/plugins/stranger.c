// A shared library that is not a plug-in.
int answer(void) { return 42; }
