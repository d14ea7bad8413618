// Removes the canary, which is in the working directory of `sim` and beside the sysroot.
#include <unistd.h>

int main(void) { unlink("canary"); }
