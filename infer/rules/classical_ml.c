/* The ai.onnx.ml domain. Its specification says little of shapes, so these are mostly onnxruntime's. */
#include "infer/rules/helpers/values.h"

#include <string.h>

typedef struct samples {
    const dx_expr *count, *features;
} samples;

/* A vector is one sample. */
static samples read_samples(dx_ctx *ctx, dx_site *site)
{
    if (dxi_input_has_rank(site, 0) && dx_input_shape(site, 0).rank == 1)
        return (samples){DXI_INT(1), dx_input_shape(site, 0).dims[0]};
    if (!dxi_input_has_rank(site, 0))
        return (samples){dx_fresh_size(site, NULL, NULL), dx_fresh_size(site, NULL, NULL)};
    const dx_shape x = dx_input_of_rank(site, 0, 2);
    return (samples){x.dims[0], x.dims[1]};
}

/* A list of labels, which is given under one name as strings or under another as integers. */
typedef struct labels {
    dx_dtype dtype;
    size_t count;
} labels;

static labels read_labels(dx_site *site, const char *strings, const char *integers)
{
    const labels named = {DX_STRING, dx_attr_strings(site, strings).count};
    const labels numbered = {DX_INT64, dx_attr_ints(site, integers).count};
    if (named.count == 0 && numbered.count == 0)
        dx_reject(site, "one of the attributes `%s` and `%s` must be given", strings, integers);
    return named.count > 0 ? named : numbered;
}

/* Preparing features. */

static void infer_array_feature_extractor(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dxi_input_of_min_rank(site, 0, 1);
    const dx_shape indices = dx_input_shape(site, 1);
    dxi_require_positions(ctx, site, 1, dxi_last_size(&x));
    dx_shape y = x.rank <= 1 ? DXI_SHAPE(DXI_INT(1), NULL) : x;
    y.dims[y.rank - 1] = dxi_volume(ctx, &indices, 0, indices.rank);
    dxi_require_in_onnxruntime(site, dx_ge(ctx, y.dims[y.rank - 1], DXI_INT(1)), "there are no indices");
    dx_set_output(site, 0, &y);
}

static void infer_feature_vectorizer(dx_ctx *ctx, dx_site *site)
{
    const dx_ints widths =
        dxi_attr_per_axis(site, dx_attr_required(site, "inputdimensions"), dx_input_count(site), 0);
    const dx_expr *width = DXI_INT(0);
    for (size_t i = 0; i < widths.count; i++)
        width = dx_add(ctx, width, DXI_INT(widths.items[i]));
    const dx_expr *count = NULL;
    for (size_t input = 0; input < dx_input_count(site); input++) {
        const dx_shape x = dxi_input_of_min_rank(site, input, 1);
        const dx_expr *rows = x.rank == 1 ? DXI_INT(1) : x.dims[0];
        count = count ? dxi_require_equal(site, count, rows, "the numbers of samples differ") : rows;
        DXI_SET_OUTPUT(site, 0, count, width);
    }
}

static void infer_binarizer(dx_ctx *ctx, dx_site *site)
{
    dx_take_on_trust(site, NULL, "no feature is NaN");
    dxi_infer_same_shape(ctx, site);
}

static void infer_normalizer(dx_ctx *ctx, dx_site *site)
{
    dxi_infer_same_shape(ctx, site);
    read_samples(ctx, site);
}

static void infer_scaler(dx_ctx *ctx, dx_site *site)
{
    const dx_shape x = dxi_input_of_min_rank(site, 0, 1);
    const size_t scales = dx_attr_floats(site, "scale").count;
    if (scales > 1)
        dxi_require_equal(site, x.dims[x.rank > 1 ? 1 : 0], DXI_INT(scales),
                          "`scale` must hold one value, or one for each feature");
    dx_set_output(site, 0, &x);
}

static void infer_one_hot_encoder(dx_ctx *ctx, dx_site *site)
{
    const labels categories = read_labels(site, "cats_strings", "cats_int64s");
    if (!dx_attr_int(site, "zeros", 1))
        dx_take_on_trust(site, NULL, "each value is one of the categories");
    dx_shape shape = dx_input_shape(site, 0);
    dx_shape_append(ctx, &shape, DXI_INT(categories.count));
    dx_set_output(site, 0, &shape);
}

/* Strings become integers, and integers strings. */
static void infer_category_mapper(dx_ctx *ctx, dx_site *site)
{
    const dx_dtype from = dxi_input_dtype(site, 0);
    if (from != DX_DTYPE_UNKNOWN)
        dx_set_output_dtype(site, 0, from == DX_STRING ? DX_INT64 : DX_STRING);
    dxi_infer_same_shape(ctx, site);
}

/* Returns the dtype of whichever attribute is given: strings, integers, floats or a tensor. */
static dx_dtype dtype_of_alternatives(dx_site *site, const char *const names[4])
{
    static const dx_dtype dtypes[] = {DX_STRING, DX_INT64, DX_FLOAT32};
    for (size_t i = 0; i < DX_COUNT(dtypes); i++)
        if (dx_has_attr(site, names[i]))
            return dtypes[i];
    return dx_type_dtype(dx_attr_type(site, dx_attr_required(site, names[DX_COUNT(dtypes)])));
}

static void infer_label_encoder(dx_ctx *ctx, dx_site *site)
{
    static const char *const keys[] = {"keys_strings", "keys_int64s", "keys_floats", "keys_tensor"};
    static const char *const values[] = {"values_strings", "values_int64s", "values_floats", "values_tensor"};
    dx_set_output_dtype(site, 0, dtype_of_alternatives(site, values));
    const dx_dtype key = dtype_of_alternatives(site, keys);
    const dx_dtype given = dxi_input_dtype(site, 0);
    if (key != DX_DTYPE_UNKNOWN && given != DX_DTYPE_UNKNOWN && given != key)
        dx_reject(site, "the input is %s, but the keys are %s", dx_dtype_name(given), dx_dtype_name(key));
    dxi_infer_same_shape(ctx, site);
}

/* Maps. */

static void infer_cast_map(dx_ctx *ctx, dx_site *site)
{
    static const dx_dtype dtypes[] = {DX_FLOAT32, DX_STRING, DX_INT64};
    dx_set_output_dtype(site, 0,
                        dtypes[DXI_ATTR_CHOICE(site, "cast_to", "TO_FLOAT", "TO_STRING", "TO_INT64")]);
    const bool dense = DXI_ATTR_CHOICE(site, "map_form", "DENSE", "SPARSE") == 0;
    DXI_SET_OUTPUT(site, 0, DXI_INT(1),
                   dense ? dx_fresh_size(site, NULL, NULL) : DXI_INT(dxi_attr_positive(site, "max_map", 1)));
}

static void infer_dict_vectorizer(dx_ctx *ctx, dx_site *site)
{
    dx_set_output_dtype(site, 0, dx_type_dtype(dx_type_element(dx_input_type(site, 0))));
    DXI_SET_OUTPUT(site, 0, DXI_INT(1),
                   DXI_INT(read_labels(site, "string_vocabulary", "int64_vocabulary").count));
}

static void infer_zip_map(dx_ctx *ctx, dx_site *site)
{
    const labels keys = read_labels(site, "classlabels_strings", "classlabels_int64s");
    const samples x = read_samples(ctx, site);
    dxi_require_equal(site, x.features, DXI_INT(keys.count), "there must be one score for each class");
    const dx_type *map = dx_map_type(ctx, keys.dtype, dx_tensor_type(ctx, DX_FLOAT32, &(dx_shape){0}));
    dx_set_output_type(site, 0, dx_uniform_list_type(ctx, map, x.count));
}

/* Models. */

static void set_classification(dx_ctx *ctx, dx_site *site, const samples *x, labels classes, size_t scores)
{
    dx_set_output_dtype(site, 0, classes.dtype);
    DXI_SET_OUTPUT(site, 0, x->count);
    DXI_SET_OUTPUT(site, 1, x->count, DXI_INT(scores));
}

/* onnxruntime runs a linear model on fewer features than it has coefficients for. */
static void require_coefficients(dx_ctx *ctx, dx_site *site, const samples *x, const dx_expr *targets)
{
    const dx_expr *coefficients = DXI_INT(dx_attr_floats(site, "coefficients").count);
    dx_require(site, dx_le(ctx, dx_mul(ctx, x->features, targets), coefficients),
               "the input has more features than the model has coefficients");
}

static void infer_linear_classifier(dx_ctx *ctx, dx_site *site)
{
    const labels classes = read_labels(site, "classlabels_strings", "classlabels_ints");
    const samples x = read_samples(ctx, site);
    const size_t intercepts = dx_attr_floats(site, "intercepts").count;
    require_coefficients(ctx, site, &x, DXI_INT(intercepts));
    /* One plane separates two classes, and each gets a score. */
    set_classification(ctx, site, &x, classes, intercepts > 1 ? intercepts : classes.count);
}

static void infer_linear_regressor(dx_ctx *ctx, dx_site *site)
{
    const samples x = read_samples(ctx, site);
    const dx_expr *targets = DXI_INT(dxi_attr_positive(site, "targets", 1));
    require_coefficients(ctx, site, &x, targets);
    DXI_SET_OUTPUT(site, 0, x.count, targets);
}

/* A model with no support vectors is linear, and has coefficients for each of its `planes` instead. */
static void require_svm_features(dx_ctx *ctx, dx_site *site, const samples *x, const dx_expr *vectors,
                                 size_t planes)
{
    const bool linear = dxi_is_constant(vectors, 0);
    const dx_expr *values = DXI_INT(dx_attr_floats(site, linear ? "coefficients" : "support_vectors").count);
    if (!linear)
        dxi_require_equal(site, dx_mul(ctx, x->features, vectors), values,
                          "the input's features differ from those of the support vectors");
    else if (planes > 0)
        dxi_require_equal(site, x->features, dx_floordiv(ctx, values, DXI_INT(planes)),
                          "the input's features differ from those that have coefficients");
}

static void infer_svm_classifier(dx_ctx *ctx, dx_site *site)
{
    const labels classes = read_labels(site, "classlabels_strings", "classlabels_ints");
    const samples x = read_samples(ctx, site);
    const dx_ints per_class = dx_attr_ints(site, "vectors_per_class");
    const dx_expr *vectors = DXI_INT(0);
    for (size_t i = 0; i < per_class.count; i++)
        vectors = dx_add(ctx, vectors, DXI_INT(per_class.items[i]));
    const bool linear = dxi_is_constant(vectors, 0);
    require_svm_features(ctx, site, &x, vectors, classes.count);
    /* Without probabilities, each pair of classes has a score. */
    const bool pairwise = !linear && classes.count > 2 && dx_attr_floats(site, "prob_a").count == 0;
    set_classification(ctx, site, &x, classes,
                       pairwise ? classes.count * (classes.count - 1) / 2 : classes.count);
}

static void infer_svm_regressor(dx_ctx *ctx, dx_site *site)
{
    const samples x = read_samples(ctx, site);
    const int64_t vectors = dx_attr_int(site, "n_supports", 0);
    require_svm_features(ctx, site, &x, DXI_INT(vectors > 0 ? vectors : 0), 1);
    DXI_SET_OUTPUT(site, 0, x.count, DXI_INT(1));
}

/* Requires every feature on which a tree branches. Before version 5 the lists hold leaves too, and before 3
 * a vector may be one sample. */
static samples read_tree_samples(dx_ctx *ctx, dx_site *site, dx_strings modes)
{
    const samples x = read_samples(ctx, site);
    if (dx_site_version(site) >= 3 && dxi_input_has_rank(site, 0))
        dx_input_of_rank(site, 0, 2);
    const dx_ints features = dx_attr_ints(site, "nodes_featureids");
    int64_t last = -1;
    for (size_t i = 0; i < features.count; i++)
        if (features.items[i] > last && (i >= modes.count || strcmp(modes.items[i], "LEAF") != 0))
            last = features.items[i];
    dx_require(site, dx_gt(ctx, x.features, DXI_INT(last)),
               "a tree branches on a feature that the input lacks");
    return x;
}

static void regress_with_trees(dx_ctx *ctx, dx_site *site, dx_strings modes)
{
    const samples x = read_tree_samples(ctx, site, modes);
    const dx_expr *targets = dx_has_attr(site, "n_targets") ? DXI_INT(dxi_attr_positive(site, "n_targets", 1))
                                                            : dx_fresh_size(site, NULL, NULL);
    DXI_SET_OUTPUT(site, 0, x.count, targets);
}

static void infer_tree_ensemble(dx_ctx *ctx, dx_site *site)
{
    regress_with_trees(ctx, site, (dx_strings){0});
}

static void infer_tree_regressor(dx_ctx *ctx, dx_site *site)
{
    regress_with_trees(ctx, site, dx_attr_strings(site, "nodes_modes"));
}

static void infer_tree_classifier(dx_ctx *ctx, dx_site *site)
{
    const labels classes = read_labels(site, "classlabels_strings", "classlabels_int64s");
    const samples x = read_tree_samples(ctx, site, dx_attr_strings(site, "nodes_modes"));
    set_classification(ctx, site, &x, classes, classes.count);
}

static const dxi_op_def rows[] = {
    {"ai.onnx.ml.ArrayFeatureExtractor", 1, "T:number|string, int64 -> T", infer_array_feature_extractor},
    {"ai.onnx.ml.Binarizer", 1, "T:number -> T", infer_binarizer, .attributes = "threshold"},
    {"ai.onnx.ml.CastMap", 1, "value -> any", infer_cast_map, .attributes = "cast_to map_form max_map"},
    {"ai.onnx.ml.CategoryMapper", 1, "string|int64 -> any", infer_category_mapper,
     .attributes = "cats_int64s cats_strings default_int64 default_string"},
    {"ai.onnx.ml.DictVectorizer", 1, "value -> any", infer_dict_vectorizer,
     .attributes = "int64_vocabulary string_vocabulary"},
    {"ai.onnx.ml.FeatureVectorizer", 1, "T:number... -> float32", infer_feature_vectorizer,
     .attributes = "inputdimensions"},
    {"ai.onnx.ml.Imputer", 1, "T:number -> T", dxi_infer_same_shape,
     .attributes = "imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64"},
    {"ai.onnx.ml.LabelEncoder", 1, "string|int64 -> any", infer_category_mapper,
     .attributes = "classes_strings default_int64 default_string"},
    {"ai.onnx.ml.LabelEncoder", 2, "number|string -> any", infer_label_encoder,
     .attributes = "default_float default_int64 default_string default_tensor keys_floats keys_int64s "
                   "keys_strings keys_tensor values_floats values_int64s values_strings values_tensor"},
    {"ai.onnx.ml.LinearClassifier", 1, "number -> any, float32", infer_linear_classifier,
     .attributes = "classlabels_ints classlabels_strings coefficients intercepts multi_class "
                   "post_transform"},
    {"ai.onnx.ml.LinearRegressor", 1, "number -> float32", infer_linear_regressor,
     .attributes = "coefficients intercepts post_transform targets"},
    {"ai.onnx.ml.Normalizer", 1, "number -> float32", infer_normalizer, .attributes = "norm"},
    {"ai.onnx.ml.OneHotEncoder", 1, "number|string -> float32", infer_one_hot_encoder,
     .attributes = "cats_int64s cats_strings zeros"},
    {"ai.onnx.ml.SVMClassifier", 1, "number -> any, float32", infer_svm_classifier,
     .attributes = "classlabels_ints classlabels_strings coefficients kernel_params kernel_type "
                   "post_transform prob_a prob_b rho support_vectors vectors_per_class"},
    {"ai.onnx.ml.SVMRegressor", 1, "number -> float32", infer_svm_regressor,
     .attributes = "coefficients kernel_params kernel_type n_supports one_class post_transform rho "
                   "support_vectors"},
    {"ai.onnx.ml.Scaler", 1, "number -> float32", infer_scaler, .attributes = "offset scale"},
    {"ai.onnx.ml.TreeEnsemble", 5, "T:float -> T", infer_tree_ensemble,
     .attributes = "aggregate_function leaf_targetids leaf_weights membership_values n_targets "
                   "nodes_falseleafs nodes_falsenodeids nodes_featureids nodes_hitrates "
                   "nodes_missing_value_tracks_true nodes_modes nodes_splits nodes_trueleafs "
                   "nodes_truenodeids post_transform tree_roots"},
    {"ai.onnx.ml.TreeEnsembleClassifier", 1, "number -> any, float32", infer_tree_classifier,
     .attributes = "base_values base_values_as_tensor class_ids class_nodeids class_treeids class_weights "
                   "class_weights_as_tensor classlabels_int64s classlabels_strings nodes_falsenodeids "
                   "nodes_featureids nodes_hitrates nodes_hitrates_as_tensor "
                   "nodes_missing_value_tracks_true nodes_modes nodes_nodeids nodes_treeids "
                   "nodes_truenodeids nodes_values nodes_values_as_tensor post_transform"},
    {"ai.onnx.ml.TreeEnsembleRegressor", 1, "number -> float32", infer_tree_regressor,
     .attributes = "aggregate_function base_values base_values_as_tensor n_targets nodes_falsenodeids "
                   "nodes_featureids nodes_hitrates nodes_hitrates_as_tensor "
                   "nodes_missing_value_tracks_true nodes_modes nodes_nodeids nodes_treeids "
                   "nodes_truenodeids nodes_values nodes_values_as_tensor post_transform target_ids "
                   "target_nodeids target_treeids target_weights target_weights_as_tensor"},
    {"ai.onnx.ml.ZipMap", 1, "float32 -> value", infer_zip_map,
     .attributes = "classlabels_int64s classlabels_strings"},
};
DXI_DEFINE_FAMILY(classical_ml, rows);
