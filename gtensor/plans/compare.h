#pragma once

#define GT_COMPARE_KERNELS(X)
