#include "gtensor/cpu/isa.h"

#include <stdlib.h>

#ifdef GT_ONLY_ISA

#define QUOTED(name) #name
#define NAME_OF(isa) QUOTED (isa)

const char *
gt_cpu_isa_name (void)
{
  return NAME_OF (GT_ONLY_ISA);
}

#else

static GtIsa chosen;

const char *
gt_cpu_isa_name (void)
{
  static const char *const names[] = { "baseline", "avx2", "avx512" };

  return names[chosen];
}

static GtIsa
best_supported (void)
{
  __builtin_cpu_init ();
  if (!__builtin_cpu_supports ("avx2") || !__builtin_cpu_supports ("fma")
      || !__builtin_cpu_supports ("bmi2"))
    return GT_ISA_BASELINE;
  if (__builtin_cpu_supports ("avx512bw") && __builtin_cpu_supports ("avx512dq")
      && __builtin_cpu_supports ("avx512vl"))
    return GT_ISA_AVX512;
  return GT_ISA_AVX2;
}

__attribute__ ((constructor)) static void
choose (void)
{
  const char *limit = getenv ("GTENSOR_ISA");
  GtIsa best = best_supported ();

  while (chosen < best && !(limit && strcmp (limit, gt_cpu_isa_name ()) == 0))
    chosen++;
}

GtIsa
gt_cpu_isa (void)
{
  return chosen;
}

#endif
