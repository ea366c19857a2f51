/* A recipe or a few for each built-in operator. Ranges in them reach past what is valid. */
#include "tests/support/random_graph.h"

#define AXIS "{-2..2}"
#define AXES "{int64[1]=" AXIS "|int64[1]=0|int64[2]=" AXIS "," AXIS "}"
#define SCALAR "{@int64/0|int64[]=#|int64[]={-3..5}}"
#define INTEGERS "{@int64|@int64|int64[]=#|int64[2]=#,#|int64[2,2]=#,#,$,{-3..5}}"
#define SMALL_FLOAT "{@float32/0|float32[]={1/2|3/2|2|3|7|-3|1/4|11744051/16777216}}"
#define TARGET "{$|$0|$1|-1|0|2|#|$0*$1}"
#define BOUND "{#|#|{-4..4}|9223372036854775807|-9223372036854775807}"
#define STEP "{1|1|2|-1|{-3..3}|#}"
#define WINDOW "strides=[{1..3}]; {pads=[{0..2}, {0..2}]|auto_pad='SAME_UPPER'|auto_pad='VALID'}"
#define MOSTLY(size) "{" size "|" size "|" size "|$}"

static const recipe all[] = {
    /* Sizes as contents, and arithmetic on them. */
    {"Shape", "@any", "{|start={-3..3}|start={-3..3}; end={-3..4}}"},
    {"Shape", "@float32"},
    {"Size", "@any"},
    {"{Add|Sub|Mul|Max|Min}", INTEGERS "; " INTEGERS},
    {"{Add|Sub|Mul|Div}", "@int64; " SCALAR},
    {"{Div|Mod|Pow|BitwiseAnd|BitwiseXor}", INTEGERS "; " INTEGERS},
    {"Mod", INTEGERS "; " SCALAR, "fmod={0..1}"},
    {"BitShift", INTEGERS "; int64[]={0..3}", "direction={'LEFT'|'RIGHT'}"},
    {"{Neg|Abs|Sign|Relu|BitwiseNot|Identity}", INTEGERS},
    {"Clip", INTEGERS "; {_|" SCALAR "}; {_|" SCALAR "}"},
    {"{Equal|Less|LessOrEqual|Greater|GreaterOrEqual}", INTEGERS "; " INTEGERS},
    {"{And|Or|Xor}", "@bool; @bool"},
    {"Not", "@bool"},
    {"Where", "@bool; " INTEGERS "; " INTEGERS},
    {"Cast", "{@any|" INTEGERS "}", "to={1|1|7|7|7|6|9|11|10|{1..13}}"},
    {"CastLike", "@any; @any"},
    {"Cast", "{@int64/0|int64[]=#}", "to=1"},
    {"{Add|Sub|Mul|Div|Div|Max|Pow}", "{@float32/0|float32[]=#}; " SMALL_FLOAT},
    {"{Floor|Ceil|Round|Sqrt|Reciprocal|Neg}", "@float32/0"},
    {"Cast", "@float32/0", "to=7"},
    {"{ReduceSum|ReduceProd|ReduceMax|ReduceMin}", INTEGERS "; {_|" AXES "}", "keepdims={0..1}"},
    {"{CumSum|CumProd}", "@int64; int64[]=" AXIS, "exclusive={0..1}; reverse={0..1}"},

    /* Making tensors. */
    {"Range", SCALAR "; " SCALAR "; int64[]=" STEP},
    {"Range", "int64[]={0|$}; int64[]=$+$; int64[]=1"},
    {"Range", "float32[]={0|#}; {@float32/0|float32[]=#}; " SMALL_FLOAT},
    {"ConstantOfShape", "{@int64/1|int64[1]=#|int64[2]=$,$}", "{|value=int64[1]={0..2}}"},
    {"EyeLike", "@any/2", "dtype=7; k={-1..1}"},
    {"{RandomNormalLike|Bernoulli}", "@float32"},
    {"Multinomial", "@float32/2", "sample_size={1..3}"},

    /* Layout. */
    {"{Add|Mul|Sum|Max|PRelu}", "@float32; @float32"},
    {"{Sigmoid|Dropout*2|IsNaN|Identity|Softmax|LogCumSumExp}", "@float32"},
    {"Reshape",
     "@any; {int64[1]=" TARGET "|int64[2]=" TARGET "," TARGET "|int64[3]=" TARGET "," TARGET "," TARGET "}",
     "allowzero={0..1}"},
    {"Reshape", "@any; {@int64/1|int64[1]=-1|int64[2]=-1,$|int64[3]=$0,-1,{1..3}}"},
    {"Flatten", "@any", "axis={-3..3}"},
    {"Squeeze", "@any; {_|" AXES "}"},
    {"Unsqueeze", "@any; " AXES},
    {"Transpose", "@any", "{|perm=[{0..1}, {0..1}]|perm=[1, 2, 0]}"},
    {"Concat", "@any; @same", "axis=" AXIS},
    {"Concat", "@any/2; @same/2; @same/2", "axis={-1..1}"},
    {"Concat", "@int64/1; {@int64/1|int64[1]=#}", "axis=0"},
    {"Split*2", "@any; {_|int64[2]=#,#|int64[2]=1,$0-1}", "axis={0|0|" AXIS "}"},
    {"Split*3", "@any", "axis=" AXIS "; num_outputs=3"},
    {"Slice", "@any; int64[1]=" BOUND "; int64[1]=" BOUND "; int64[1]=" AXIS "; {_|int64[1]=" STEP "}"},
    {"Slice", "@int64/1; int64[1]=" BOUND "; int64[1]=" BOUND "; _; {_|int64[1]=" STEP "}"},
    {"Slice", "@any/2; int64[2]=" BOUND "," BOUND "; int64[2]=" BOUND "," BOUND},
    {"Expand", "@any; {@int64/1|int64[1]=#|int64[2]=$,{1|$}|int64[3]=$,1,1}"},
    {"Tile", "@any/2; int64[2]=#,{0..2}"},
    {"Pad", "@any; int64[2]=#,{#|0}; _; int64[1]=" AXIS,
     "mode={'constant'|'constant'|'reflect'|'edge'|'wrap'}"},
    {"Pad", "@any/2; int64[4]={-1..2},{-1..2},{-1..2},{-1..2}", "mode={'constant'|'reflect'}"},
    {"CenterCropPad", "@any; int64[1]=#", "axes=[" AXIS "]"},
    {"Trilu", "@any; {_|" SCALAR "}", "upper={0..1}"},
    {"ReverseSequence", "@any/2; {@int64/1|int64[2]=#,#}"},
    {"{SpaceToDepth|DepthToSpace}", "@any/4", "blocksize={1..3}"},

    /* Indexing and searching. */
    {"Gather", "@any; " INTEGERS, "axis={0|" AXIS "}"},
    {"Gather", "@int64/1; int64[]={-3..2}"},
    {"Gather", "float32[{8|$}, 2]; @int64"},
    {"GatherElements", "@any/2; @int64/2", "axis={-1..1}"},
    {"GatherND", "@any; {int64[$, 1]|int64[2,2]=#,0,0,#|int64[2,1]=#,{-1..1}}", "batch_dims={0..1}"},
    {"ScatterElements", "@int64/1; {@int64/1|int64[2]={-2..2},#}; {@int64/1|int64[2]=#,#}"},
    {"ScatterND", "@float32/2; {int64[2,1]=#,#|int64[$, 1]}; float32[{2|$}, " MOSTLY("$1") "]"},
    {"TensorScatter", "@float32/3; float32[$0, $, $2]; {_|int64[$0]|int64[1]=$}"},
    {"OneHot", "@int64; " SCALAR "; float32[2]", "axis=" AXIS},
    {"Compress", "@any; @bool/1", "{|axis=" AXIS "}"},
    {"{NonZero|Unique*4}", "@any"},
    {"TopK*2", "@float32; int64[1]=#", "axis=" AXIS},
    {"{ReduceMean|ReduceMax}", "@float32; {_|" AXES "}", "keepdims={0..1}; noop_with_empty_axes={0..1}"},
    {"ArgMax", "@float32", "axis=" AXIS "; keepdims={0..1}"},

    /* Networks. */
    {"MatMul", "@float32; {@float32|float32[$, $]}"},
    {"Gemm", "@float32/2; @float32/2; {_|float32[$]}", "transA={0..1}; transB={0..1}"},
    {"Einsum", "@float32/3; @float32/2",
     "equation={'bij,jk->bik'|'...i,ki->...k'|'iij,jk'|'...j,...j->...'}"},
    {"Conv", "@float32/3; float32[{2|$}, " MOSTLY("$1") ", {1|2|3|$}]",
     WINDOW "; dilations=[{1..2}]; group={1|1|2}"},
    {"Conv", "@float32/4; float32[4, $1, 3, 3]; float32[4]",
     "strides=[{1..2}, 2]; pads=[1, {0..1}, 1, {0..1}]"},
    {"ConvTranspose", "@float32/3; float32[" MOSTLY("$1") ", 2, {1|2|3}]",
     WINDOW "; output_padding=[{0..1}]"},
    {"{MaxPool|MaxPool*2|AveragePool|LpPool}", "@float32/3",
     "kernel_shape=[{1..3}]; " WINDOW "; ceil_mode={0..1}"},
    {"{GlobalAveragePool|GlobalMaxPool|Det}", "@float32"},
    {"Resize", "@float32/3; _; float32[3]=1,1,{2|1/2|3/2|3|11744051/16777216}"},
    {"Resize", "@float32/3; _; _; {@int64/1|int64[3]=$0,$1,#}",
     "{|keep_aspect_ratio_policy='not_larger'|keep_aspect_ratio_policy='not_smaller'}"},
    {"Col2Im", "@float32/3; int64[2]=$,$; int64[2]={1..2},{1..2}"},
    {"GridSample", "@float32/4; float32[" MOSTLY("$0") ", $, $, 2]"},
    {"LayerNormalization*3", "@float32/3; float32[" MOSTLY("$2") "]", "axis={-1|-1|1}"},
    {"InstanceNormalization", "@float32/3; float32[" MOSTLY("$1") "]; float32[$1]"},
    {"GroupNormalization", "@float32/3; float32[$1]; float32[$1]", "num_groups={1..3}"},
    {"LSTM*3", "@float32/3; float32[1, 8, " MOSTLY("$2") "]; float32[1, 8, 2]",
     "hidden_size=2; layout={0..1}"},
    {"Attention", "@float32/4; float32[$0, {$1|1|$}, a, " MOSTLY("$3") "]; float32[$0, {$1|1}, " MOSTLY(
                      "a") ", $]; "
                           "{_|bool[$2, $]}"},
    {"RotaryEmbedding", "float32[$, 2, $, 4]; float32[8, 2]; float32[8, 2]; {@int64/2|int64[$0, $2]}"},
    {"STFT", "float32[$, $, 1]; int64[]={1..3}; _; int64[]={2|4|$}", "onesided={0..1}"},
    {"DFT", "float32[$, $, 1]; {_|int64[]=#}", "onesided={0..1}"},
    {"Pack", "uint8[$, $]", "axis={-1..1}; {bits={1..8}|radix={2..5}; group_size={1..5}}"},
    {"Unpack", "uint8[$]; int64[]=#", "bits={1..8}"},
    {"CausalConvWithState*2", "@float32/3; float32[$1, 1, {1|3|$}]", "dilation={1..2}"},
    {"MaxUnpool", "@float32/3; int64[$0, $1, $2]",
     "kernel_shape=[{1..3}]; strides=[{1..3}]; pads=[{0..1}, 0]"},
    {"com.microsoft.Attention*2", "@float32/3; float32[$2, 12]; _; {_|int32[$]|int32[$0, $]}",
     "num_heads={1..3}"},
    {"com.microsoft.GroupQueryAttention*3",
     "float32[$, $, 8]; _; _; float32[$0, 1, a, 2]; float32[$0, 1, a, 2]; int32[$0]; int32[]={$|$1+a}",
     "num_heads=2; kv_num_heads=1"},
    {"com.microsoft.SkipLayerNormalization*2", "@float32/3; @float32; float32[$2]"},
    {"com.microsoft.FusedMatMul", "@float32; @float32", "transA={0..1}; transBatchB={0..1}"},
    {"QuantizeLinear", "@float32/2; float32[" MOSTLY("$1") "]"},
};

const recipes builtin_recipes = {all, DX_COUNT(all)};
