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
        {"com.microsoft.GatherBlockQuantized", "uint8[99, 16]; int64[n, s]; float32[99, 2]", NULL,
         "float32[n, s, 32]"},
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
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}
