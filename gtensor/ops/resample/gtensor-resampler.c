/* The resampler's settings. Its methods are in the other gtensor-resampler-*.c files. */

#include "gtensor/gtensor-enum-types.h"
#include "gtensor/gtensor-error-private.h"
#include "gtensor/gtensor-operator-private.h"
#include "gtensor/math/spline.h"
#include "gtensor/ops/resample/settings.h"

/**
 * GtensorResampler:
 *
 * Samples images with B-splines of order 0 to 7.
 *
 * An image is `(*batch, *spatial, *channels)` and a grid `(*batch, *points, D)`. Coordinates are in
 * samples and in axis order: 0 is the centre of the first sample and n - 1 that of the last.
 *
 * A few methods have other defaults than the properties show, which they use for a property that
 * has never been set.
 */

#define DEFAULT_TOLERANCE 1e-3

struct _GtensorResampler
{
  GtensorOperator parent_instance;

  GtSettings settings;
};

G_DEFINE_FINAL_TYPE (GtensorResampler, gtensor_resampler, GTENSOR_TYPE_OPERATOR)

static GParamSpec *properties[GT_N_SETTINGS];

/* The other settings are ints in memory. */
static gboolean
is_double (GtSetting setting)
{
  return setting == GT_SETTING_TOLERANCE || setting == GT_SETTING_FILL;
}

static const gsize offsets[GT_N_SETTINGS] = {
  [GT_SETTING_ORDER] = offsetof (GtSettings, orders),
  [GT_SETTING_BOUND] = offsetof (GtSettings, bounds),
  [GT_SETTING_PREFILTER] = offsetof (GtSettings, prefilter),
  [GT_SETTING_DOMAIN] = offsetof (GtSettings, domain),
  [GT_SETTING_TOLERANCE] = offsetof (GtSettings, tolerance),
  [GT_SETTING_FILL] = offsetof (GtSettings, fill),
  [GT_SETTING_LABELS] = offsetof (GtSettings, labels),
  [GT_SETTING_ALPHA] = offsetof (GtSettings, alpha),
  [GT_SETTING_DISPLACEMENT] = offsetof (GtSettings, displacement),
  [GT_SETTING_NORMALIZED] = offsetof (GtSettings, normalized),
  [GT_SETTING_BATCH_DIMS] = offsetof (GtSettings, batch_dims),
  [GT_SETTING_CHANNELS_FIRST] = offsetof (GtSettings, channels_first),
  [GT_SETTING_DETERMINISTIC] = offsetof (GtSettings, deterministic),
  [GT_SETTING_DTYPE] = offsetof (GtSettings, dtype),
  [GT_SETTING_ALIGN] = offsetof (GtSettings, align),
  [GT_SETTING_ANTIALIAS] = offsetof (GtSettings, antialias),
};

GtSettings
gt_resampler_settings (GtensorResampler *self)
{
  GtSettings settings = self->settings;

  /* Checking for borders costs tuned kernels next to nothing, so `nocheck` need not be unsafe. */
  for (int d = 0; d < settings.n_bounds; d++)
    if (settings.bounds[d] == GTENSOR_BOUND_NOCHECK)
      settings.bounds[d] = GTENSOR_BOUND_DCT2;
  return settings;
}

gboolean
gt_settings_adopt (GtSettings *settings, const GtSettings *from, GtSetting setting)
{
  gsize size = is_double (setting) ? sizeof (double) : sizeof (int);
  gpointer target = G_STRUCT_MEMBER_P (settings, offsets[setting]);
  gconstpointer source = G_STRUCT_MEMBER_P (from, offsets[setting]);
  gboolean changes = memcmp (target, source, size) != 0;

  memcpy (target, source, size);
  return changes;
}

const char *
gt_setting_name (GtSetting setting)
{
  return properties[setting]->name;
}

static void
gtensor_resampler_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GtSettings *settings = &GTENSOR_RESAMPLER (object)->settings;

  if (is_double (id))
    G_STRUCT_MEMBER (double, settings, offsets[id]) = g_value_get_double (value);
  else
    G_STRUCT_MEMBER (int, settings, offsets[id]) =
        G_VALUE_HOLDS_ENUM (value)  ? g_value_get_enum (value)
        : G_VALUE_HOLDS_INT (value) ? g_value_get_int (value)
                                    : g_value_get_boolean (value);

  settings->n_orders = id == GT_SETTING_ORDER ? 1 : settings->n_orders;
  settings->n_bounds = id == GT_SETTING_BOUND ? 1 : settings->n_bounds;
  settings->chosen |= 1U << id;
}

static void
gtensor_resampler_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GtSettings *settings = &GTENSOR_RESAMPLER (object)->settings;
  int number = G_STRUCT_MEMBER (int, settings, offsets[id]);

  if (is_double (id))
    g_value_set_double (value, G_STRUCT_MEMBER (double, settings, offsets[id]));
  else if (G_VALUE_HOLDS_ENUM (value))
    g_value_set_enum (value, number);
  else if (G_VALUE_HOLDS_INT (value))
    g_value_set_int (value, number);
  else
    g_value_set_boolean (value, number);
}

/* Takes "1,3" or "zero,dft" as one order or bound for each axis. */
static gboolean
gtensor_resampler_configure (GtensorOperator *op, const char *name, const char *value,
                             GError **error)
{
  GtensorOperatorClass *parent = GTENSOR_OPERATOR_CLASS (gtensor_resampler_parent_class);
  gboolean is_order = g_str_equal (name, "order");

  if (!strchr (value, ',') || !(is_order || g_str_equal (name, "bound")))
    return parent->configure (op, name, value, error);

  g_autoptr (GtensorResampler) parser = gtensor_resampler_new ();
  g_auto (GStrv) items = g_strsplit (value, ",", -1);
  GtSettings parsed = { 0 };
  int count = (int) g_strv_length (items);

  for (int i = 0; i < MIN (count, GTENSOR_MAX_RANK); i++)
    {
      if (!parent->configure (GTENSOR_OPERATOR (parser), name, g_strstrip (items[i]), error))
        return FALSE;
      parsed.orders[i] = parser->settings.orders[0];
      parsed.bounds[i] = parser->settings.bounds[0];
    }
  return is_order
             ? gtensor_resampler_set_orders (GTENSOR_RESAMPLER (op), parsed.orders, count, error)
             : gtensor_resampler_set_bounds (GTENSOR_RESAMPLER (op), parsed.bounds, count, error);
}

static GParamSpec *
switch_property (const char *name, const char *blurb, gboolean initial)
{
  return g_param_spec_boolean (name, NULL, blurb, initial, GT_SETTING_FLAGS);
}

static void
gtensor_resampler_class_init (GtensorResamplerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = gtensor_resampler_set_property;
  object_class->get_property = gtensor_resampler_get_property;
  GTENSOR_OPERATOR_CLASS (klass)->configure = gtensor_resampler_configure;

  /**
   * GtensorResampler:order:
   *
   * The order of the spline. See [method@Gtensor.Resampler.set_orders] for one per axis.
   */
  properties[GT_SETTING_ORDER] =
      g_param_spec_int ("order", NULL, "Spline order: 0 is nearest, 1 linear, 3 cubic", 0,
                        GT_MAX_ORDER, 1, GT_SETTING_FLAGS);

  /**
   * GtensorResampler:bound:
   *
   * How samples continue beyond the ends. See [method@Gtensor.Resampler.set_bounds] for one per
   * axis.
   */
  properties[GT_SETTING_BOUND] =
      g_param_spec_enum ("bound", NULL, "How samples continue beyond the ends", GTENSOR_TYPE_BOUND,
                         GTENSOR_BOUND_ZERO, GT_SETTING_FLAGS);

  /**
   * GtensorResampler:prefilter:
   *
   * Whether orders above 1 interpolate. If not, the samples are the spline's coefficients.
   */
  properties[GT_SETTING_PREFILTER] =
      switch_property ("prefilter", "Make orders above 1 pass through the samples", TRUE);

  /**
   * GtensorResampler:domain:
   *
   * The coordinates that are sampled. Points outside get the fill, and push nothing.
   */
  properties[GT_SETTING_DOMAIN] =
      g_param_spec_enum ("domain", NULL, "The coordinates that are sampled", GTENSOR_TYPE_DOMAIN,
                         GTENSOR_DOMAIN_ALL, GT_SETTING_FLAGS);

  /**
   * GtensorResampler:tolerance:
   *
   * How far beyond the domain, in samples, a point still counts as inside.
   */
  properties[GT_SETTING_TOLERANCE] =
      g_param_spec_double ("tolerance", NULL, "How far beyond the domain is still inside", 0, 0.25,
                           DEFAULT_TOLERANCE, GT_SETTING_FLAGS);

  /**
   * GtensorResampler:fill:
   *
   * The value outside the domain, and beyond the ends under the zero bound. It may be NaN.
   */
  properties[GT_SETTING_FILL] = gt_param_spec_any_double ("fill", "The value outside the image", 0);

  /**
   * GtensorResampler:labels:
   *
   * Whether the result is the value with the largest summed weight, rather than a blend.
   */
  properties[GT_SETTING_LABELS] =
      switch_property ("labels", "Vote among labels rather than blend them", FALSE);

  /**
   * GtensorResampler:alpha:
   *
   * Whether the last channel is straight alpha, by which the others are weighted.
   */
  properties[GT_SETTING_ALPHA] =
      switch_property ("alpha", "Weight colours by the last channel", FALSE);

  /**
   * GtensorResampler:displacement:
   *
   * Whether a grid holds offsets from each point's own index.
   */
  properties[GT_SETTING_DISPLACEMENT] =
      switch_property ("displacement", "The grid holds offsets from each point's index", FALSE);

  /**
   * GtensorResampler:normalized:
   *
   * Whether a grid is as PyTorch's `grid_sample` takes it: from -1 to 1, with the last axis first.
   * [property@Gtensor.Resampler:align] says what lies at -1 and 1. Order 0 then rounds ties to
   * even, as PyTorch does.
   */
  properties[GT_SETTING_NORMALIZED] =
      switch_property ("normalized", "The grid goes from -1 to 1, last axis first", FALSE);

  /**
   * GtensorResampler:batch-dims:
   *
   * The number of leading axes that images and grids share. A grid's may have length 1.
   */
  properties[GT_SETTING_BATCH_DIMS] = g_param_spec_int (
      "batch-dims", NULL, "The number of batch axes", 0, GTENSOR_MAX_RANK - 1, 0, GT_SETTING_FLAGS);

  /**
   * GtensorResampler:channels-first:
   *
   * Whether channels come before the spatial axes, in images and in results.
   */
  properties[GT_SETTING_CHANNELS_FIRST] =
      switch_property ("channels-first", "Channels come before the spatial axes", FALSE);

  /**
   * GtensorResampler:deterministic:
   *
   * Whether pushing on a GPU gives the same bits on every run. On the CPU it always does.
   */
  properties[GT_SETTING_DETERMINISTIC] =
      switch_property ("deterministic", "Make sums repeat bit for bit", FALSE);

  /**
   * GtensorResampler:dtype:
   *
   * The dtype of the result. By default it is the image's, or float32 for sums and gradients of
   * integers.
   */
  properties[GT_SETTING_DTYPE] =
      g_param_spec_enum ("dtype", NULL, "The dtype of the result", GTENSOR_TYPE_DTYPE,
                         GTENSOR_DTYPE_AUTO, GT_SETTING_FLAGS);

  /**
   * GtensorResampler:align:
   *
   * What stays in place when resizing, and what lies at -1 and 1 of a normalized grid.
   */
  properties[GT_SETTING_ALIGN] =
      g_param_spec_enum ("align", NULL, "What stays in place when resizing", GTENSOR_TYPE_ALIGN,
                         GTENSOR_ALIGN_EDGES, GT_SETTING_FLAGS);

  /**
   * GtensorResampler:antialias:
   *
   * Whether resizing widens the spline along the axes that shrink. Once it has been set, so does
   * warping by a single matrix that only scales and shifts.
   */
  properties[GT_SETTING_ANTIALIAS] =
      switch_property ("antialias", "Smooth the axes that shrink", TRUE);

  g_object_class_install_properties (object_class, GT_N_SETTINGS, properties);
}

static void
gtensor_resampler_init (GtensorResampler *self)
{
  self->settings = (GtSettings){
    .orders = { 1 },
    .bounds = { GTENSOR_BOUND_ZERO },
    .n_orders = 1,
    .n_bounds = 1,
    .prefilter = TRUE,
    .tolerance = DEFAULT_TOLERANCE,
    .antialias = TRUE,
  };
}

/**
 * gtensor_resampler_new:
 *
 * Makes a linear resampler.
 *
 * Returns: (transfer full): a new resampler
 */
GtensorResampler *
gtensor_resampler_new (void)
{
  return g_object_new (GTENSOR_TYPE_RESAMPLER, NULL);
}

static gboolean
set_per_axis (GtensorResampler *self, GtSetting setting, const int *values, int count, int highest,
              int *stored_count, GError **error)
{
  const char *name = gt_setting_name (setting);

  if (count < 1 || count > GTENSOR_MAX_RANK)
    return gt_fail (error, VALUE, "%s takes 1 to %d values, not %d", name, GTENSOR_MAX_RANK, count);
  for (int i = 0; i < count; i++)
    if (values[i] < 0 || values[i] > highest)
      return gt_fail (error, VALUE, "%s must be from 0 to %d, not %d", name, highest, values[i]);

  memcpy (G_STRUCT_MEMBER_P (&self->settings, offsets[setting]), values, count * sizeof *values);
  *stored_count = count;
  self->settings.chosen |= 1U << setting;
  g_object_notify_by_pspec (G_OBJECT (self), properties[setting]);
  return TRUE;
}

/**
 * gtensor_resampler_set_orders:
 * @self: a resampler
 * @orders: (array length=n_orders): an order from 0 to 7 for each spatial axis
 * @n_orders: the number of axes
 * @error: return location for an error
 *
 * Sets the order axis by axis.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_resampler_set_orders (GtensorResampler *self, const int *orders, int n_orders,
                              GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), FALSE);

  return set_per_axis (self, GT_SETTING_ORDER, orders, n_orders, GT_MAX_ORDER,
                       &self->settings.n_orders, error);
}

/**
 * gtensor_resampler_set_bounds:
 * @self: a resampler
 * @bounds: (array length=n_bounds): a bound for each spatial axis
 * @n_bounds: the number of axes
 * @error: return location for an error
 *
 * Sets the bound axis by axis.
 *
 * Returns: whether it succeeded
 */
gboolean
gtensor_resampler_set_bounds (GtensorResampler *self, const GtensorBound *bounds, int n_bounds,
                              GError **error)
{
  g_return_val_if_fail (GTENSOR_IS_RESAMPLER (self), FALSE);

  return set_per_axis (self, GT_SETTING_BOUND, (const int *) bounds, n_bounds,
                       GTENSOR_BOUND_NOCHECK, &self->settings.n_bounds, error);
}
