/* Prints the generated part of docs/run-file.md, for `make reference`. */
#include "config/describe.h"

int main(void) {
    describe_reference(stdout);
    return fflush(stdout) != 0;
}
