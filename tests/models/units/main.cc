// The files are compiled as one unit, in which doctest's header has been seen already. So it is too
// late for the second of these to imply the first.
#define DOCTEST_CONFIG_IMPLEMENT
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
