/* A resampler's settings as a plain value. */

#pragma once

#include "gtensor/ops/resample/gtensor-resampler.h"

/* Also the resampler's property ids. */
typedef enum
{
  GT_SETTING_ORDER = 1,
  GT_SETTING_BOUND,
  GT_SETTING_PREFILTER,
  GT_SETTING_DOMAIN,
  GT_SETTING_TOLERANCE,
  GT_SETTING_FILL,
  GT_SETTING_LABELS,
  GT_SETTING_ALPHA,
  GT_SETTING_DISPLACEMENT,
  GT_SETTING_NORMALIZED,
  GT_SETTING_BATCH_DIMS,
  GT_SETTING_CHANNELS_FIRST,
  GT_SETTING_DETERMINISTIC,
  GT_SETTING_DTYPE,
  GT_SETTING_ALIGN,
  GT_SETTING_ANTIALIAS,
  GT_N_SETTINGS,
} GtSetting;

typedef struct
{
  /* One for all axes, or one for each. */
  int orders[GTENSOR_MAX_RANK];
  GtensorBound bounds[GTENSOR_MAX_RANK];
  int n_orders, n_bounds;

  gboolean prefilter;
  GtensorDomain domain;
  double tolerance;
  double fill;
  gboolean labels;
  gboolean alpha;
  gboolean displacement;
  gboolean normalized;
  int batch_dims;
  gboolean channels_first;
  gboolean deterministic;
  GtensorDtype dtype;
  GtensorAlign align;
  gboolean antialias;

  guint chosen; /* a bit for each that the user has set */
} GtSettings;

GtSettings gt_resampler_settings (GtensorResampler *self);

static inline gboolean
gt_settings_has (const GtSettings *settings, GtSetting setting)
{
  return settings->chosen >> setting & 1;
}

/* Copies a setting that is one number, and says whether that changed it. */
gboolean gt_settings_adopt (GtSettings *settings, const GtSettings *from, GtSetting setting);
const char *gt_setting_name (GtSetting setting);
