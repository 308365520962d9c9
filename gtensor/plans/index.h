#pragma once

#define GT_INDEX_KERNELS(X)
