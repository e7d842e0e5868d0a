// A loop that some compilers fuse in spite of -ffp-contract=off. floats.sh reads its assembly.
#include <weft/weft.h>

void rotate(float (*points)[2], size_t count, float cosine, float sine) {
    for (size_t i = 0; i < count; i++) {
        float x = points[i][0], y = points[i][1];
        points[i][0] = x * cosine - y * sine;
        points[i][1] = y * cosine + x * sine;
    }
}
