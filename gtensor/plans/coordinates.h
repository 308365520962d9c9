#pragma once

#define GT_COORDINATE_KERNELS(X)
