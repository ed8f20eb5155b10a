#include "os/clock.h"

#include "os/windows/win32.h"

int64_t mels_clock_ms(void) {
    return (int64_t)GetTickCount64();
}
