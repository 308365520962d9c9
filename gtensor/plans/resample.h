#pragma once

#define GT_RESAMPLE_KERNELS(X)
