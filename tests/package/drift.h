// The component and the kernel of first.c.
#ifndef DRIFT_H
#define DRIFT_H

#include <weft/batch.h>
#include <weft/isa.h>

typedef struct Height {
    float metres;
} Height;

WEFT_KERNEL_DECLARE(void, drift, (weft_batch * batch));

#endif
