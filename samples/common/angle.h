// Angles that grow with time.
#ifndef SAMPLES_COMMON_ANGLE_H
#define SAMPLES_COMMON_ANGLE_H

#include <math.h>

/// An angle less its whole turns. After hours a float could no longer tell one step's time from
/// the next, so the turns come off while it is a double. fmod is exact, so all platforms agree.
static inline float sample_angle(double radians) {
    return (float)fmod(radians, 6.283185307179586);
}

#endif
