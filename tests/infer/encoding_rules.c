/* Signals, quantisation, text and classical models. */
#include "tests/support/graph_text.h"

#include <criterion/criterion.h>

Test(encodings, signal)
{
    static const operator_case cases[] = {
        {"DFT", "float32[n, s, 1]", "onesided=1", "float32[n, s // 2 + 1, 2]"},
        {"DFT", "float32[n, s, 2]", "onesided=1; inverse=1", "float32[n, 2*s - 2, 1] if s >= 1"},
        {"DFT", "float32[n, s, 1]; _; int64[]", NULL, "float32[n, s, 2]"},
        {"DFT@17", "float32[n, s, t, 1]; int64[]=8", NULL, "float32[n, 8, t, 2]"},
        {"DFT", "float32[n, s, 1]; _; int64[]=-1", NULL, "error: cannot transform the last axis"},
        {"STFT", "float32[n, s, 1]; int64[]=160; float32[320]", NULL,
         "float32[n, s // 160 - 1, 161, 2] if s >= 320"},
        {"STFT", "float32[n, s, 1]; int64[]=0; float32[400]", NULL, "error: `frame_step` must be positive"},
        {"com.microsoft.UnfoldTensor", "float32[n, s]", "size=7", "float32[n, s - 6, 7] if s >= 7"},
        {"com.microsoft.DynamicTimeWarping", "float32[1, n, m]", NULL, "int32[2, u0]"},
        {"HannWindow", "int64[]=n", "output_datatype=11", "float64[n]"},
        {"MelWeightMatrix", "int64[]=80; int64[]=400; int64[]; float32[]; float32[]", NULL,
         "float32[201, 80]"},
        {"DFT", "float32[n, a, 1]; _; int64[]", "onesided=1", "float32[u1, u2, 2]"},
        {"DFT", "float32[n, a, 1]; int64[]=8; int64[]", NULL, "float32[u1, u2, 2]"},
        {"STFT", "float32[n, 16]; int64[]=4; float32[8]", NULL, "float32[n, 3, 5, 2]"},
        {"com.microsoft.DynamicTimeWarping", "float32[n]", NULL, "error: input 0 must have rank 2 or more"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(encodings, quantization)
{
    static const operator_case cases[] = {
        {"QuantizeLinear", "float32[n, c]; float32[]", NULL, "uint8[n, c]"},
        {"QuantizeLinear", "float32[n, c]; float32[4]; int8[4]", NULL, "int8[n, 4] if c == 4"},
        {"QuantizeLinear", "float32[n]; float32[]; int8[]", "output_dtype=2",
         "error: `output_dtype` differs"},
        {"DequantizeLinear", "int4[n, 33]; float16[n, b]", "block_size=16", "float16[n, 33] if b == 3"},
        {"DynamicQuantizeLinear*3", "float32[n]", NULL, "uint8[n]; float32[]; uint8[]"},
        {"Pack", "uint8[n, 8]", "bits=3", "uint8[n, 3]"},
        {"Pack", "uint8[21]", "radix=3; group_size=5; output_type=12", "uint32[2]"},
        {"Pack", "uint8[8]", "radix=2; group_size=9223372036854775807",
         "error: a group of `group_size` codes does not fit"},
        {"Unpack", "uint8[n, w]; int64[]=8", "bits=3", "uint8[n, 8] if w == 3"},
        {"DequantizePacked", "uint8[b]", "format='gguf:q4_0'; shape=[2, 32]", "float32[2, 32] if b == 36"},
        {"DequantizePacked", "uint8[b]", "format='gguf:q9'; shape=[2, 32]",
         "error: attribute `format` cannot be"},
        {"com.microsoft.QLinearAdd", "uint8[n, 1]; float32[]; _; uint8[4]; float32[]; _; float32[]", NULL,
         "uint8[n, 4]"},
        {"com.microsoft.QLinearConcat",
         "float32[]; int8[]; int8[n, 2]; float32[]; int8[]; int8[n, 3]; float32[]; int8[]", "axis=1",
         "int8[n, 5]"},
        {"com.microsoft.GatherBlockQuantized", "uint8[99, 16]; int64[n, s]; float32[99, 2]", "block_size=16",
         "float32[n, s, 32]"},
        {"Pack", "uint8[n]", "bits=9", "error: `bits` must be at most 8"},
        {"Pack", "uint8[n]", "bits=2; radix=3", "error: `bits` must be at most 8, and excludes"},
        {"Pack", "uint8[n]", "bits=2; group_size=3", "error: `bits` must be at most 8, and excludes"},
        {"Pack", "uint8[n]", "radix=1; group_size=3", "error: `radix` must be from 2 to 256"},
        {"Pack", "uint8[n]", "radix=257; group_size=3", "error: `radix` must be from 2 to 256"},
        {"Pack", "uint8[n]", "bits=2; output_type=6", "error: `output_type` must be uint8 or uint32"},
        {"DequantizePacked", "uint8[18]", "format='gguf:q4_0'",
         "error: attribute `shape` must have at least one size"},
        {"com.microsoft.GatherBlockQuantized", "int4[9, 32]; int64[n]; float32[9, 2]; int4[9, z]",
         "block_size=16", "float32[n, 32] if z == 2"},
        {"com.microsoft.GatherBlockQuantized", "float8e4m3fn[9, 32]; int64[n]; float32[r, 1]", "block_size=0",
         "float32[n, 32] if r == 9 or r == 1"},
        {"com.microsoft.GatherBlockQuantized", "float8e4m3fn[9, 32]; int64[n]; float32[9, 1]",
         "block_size=16", "error: `scales` must hold one value for each block"},
        {"com.microsoft.GatherBlockQuantized", "[9, 32]; int64[n]; float32[9, 2]", NULL, "float32"},
        {"com.microsoft.QLinearConcat", "float32[]; uint8[]; uint8[n]; float32[]", "axis=0",
         "error: each tensor must be followed"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(encodings, text)
{
    static const operator_case cases[] = {
        {"StringNormalizer", "string[1, 5]", NULL, "string[1, 5]"},
        {"StringNormalizer", "string[5]", "stopwords=['a']", "string[u0]"},
        {"StringSplit*2", "string[n]", NULL, "string[n, u0]; int64[n]"},
        {"TfIdfVectorizer", "int64[n, s]", "ngram_indexes=[0, 6, 2]", "float32[n, 7]"},
        {"com.microsoft.BeamSearch*2", "int32[n, s]; int32[1]=50; _; int32[1]=4; int32[1]=2", NULL,
         "int32[n, 2, 50]; [n, 2]"},
        {"StringNormalizer", "string[1]", "stopwords=['a']", "string[1]"},
        {"StringNormalizer", "string[1, 1, 5]", NULL, "error: input 0 must have rank 1 or 2"},
        {"StringSplit*2", "string[0]", "maxsplit=1", "string[0, 0]; int64[0]"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(encodings, classical_ml)
{
    static const operator_case cases[] = {
        {"ai.onnx.ml.ArrayFeatureExtractor", "float32[n, 5]; int64[2]=0, 4", NULL, "float32[n, 2]"},
        {"ai.onnx.ml.ArrayFeatureExtractor", "float32[5]; int64[2]=0, 5", NULL,
         "error: a position is past the end"},
        {"ai.onnx.ml.FeatureVectorizer", "float32[n, 3]; float32[n, 2]", "inputdimensions=[3, 2]",
         "float32[n, 5]"},
        {"ai.onnx.ml.LabelEncoder", "string[n]", "keys_strings=['a']; values_floats=[0.5]", "float32[n]"},
        {"ai.onnx.ml.LabelEncoder", "int64[n]", "keys_strings=['a']; values_floats=[0.5]",
         "error: the input is int64, but the keys are string"},
        {"ai.onnx.ml.OneHotEncoder", "string[n]", "cats_strings=['a', 'b']", "float32[n, 2]"},
        {"ai.onnx.ml.Scaler", "int64[n, f]", "scale=[0.5, 0.5]", "float32[n, 2] if f == 2"},
        {"ai.onnx.ml.LinearRegressor", "float32[2]", "targets=2; coefficients=[0.5, 0.5, 0.5, 0.5]",
         "float32[1, 2]"},
        {"ai.onnx.ml.TreeEnsembleClassifier*2", "float32[n, f]",
         "classlabels_strings=['a', 'b']; nodes_featureids=[3, 9]; nodes_modes=['BRANCH_LEQ', 'LEAF']",
         "string[n]; float32[n, 2] if f >= 4"},
        {"ai.onnx.ml.ZipMap", "float32[n, 3]", "classlabels_int64s=[1, 2]",
         "error: there must be one score for each class"},
        {"ai.onnx.ml.FeatureVectorizer", "float32[3]", "inputdimensions=[3]", "float32[1, 3]"},
        {"ai.onnx.ml.Scaler", "float32[f]", "scale=[0.5, 0.5]", "float32[2] if f == 2"},
        {"ai.onnx.ml.CastMap", "unknown", "map_form='SPARSE'; max_map=6; cast_to='TO_INT64'", "int64[1, 6]"},
        {"ai.onnx.ml.CategoryMapper", "[n]", NULL, "[n]"},
        {"ai.onnx.ml.SVMRegressor", "float32[n, f]", "n_supports=2; support_vectors=[0.5, 0.5, 0.5, 0.5]",
         "float32[n, 1] if f == 2"},
        {"ai.onnx.ml.SVMRegressor", "float32[n, f]", "coefficients=[0.5, 0.5, 0.5]",
         "float32[n, 1] if f == 3"},
        {"ai.onnx.ml.SVMClassifier*2", "float32[n, f]",
         "classlabels_ints=[1, 2, 3, 4]; coefficients=[0.5, 0.5, 0.5, 0.5]",
         "int64[n]; float32[n, 4] if f == 1"},
        {"ai.onnx.ml.TreeEnsemble", "float32[n, f]", "n_targets=2; nodes_featureids=[5, 1]",
         "float32[n, 2] if f >= 6"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}
