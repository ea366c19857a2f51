#include "tests/infer/script.h"

#define PAIR "{float32[n, 2] | float32[m, 2]}"

Test(sequence_rules, one_operator)
{
    static const operator_case cases[] = {
        {"SequenceEmpty", "", "dtype=7", "list(int64, 0)"},
        {"SequenceConstruct", "float32[n, 2]; float32[m, 2]", NULL, "list(float32[?, 2], 2)"},
        {"SequenceConstruct", "float32[n]; int64[n]", NULL, "error: inputs 0 and 1 must have the same dtype"},
        {"SequenceLength", "list(float32[3], k)", NULL, "int64[]=k"},
        {"SequenceLength", "float32[3]", NULL, "error: input 0 must be a sequence"},
        {"SequenceAt", PAIR "; int64[]=-1", NULL, "float32[m, 2]"},
        {"SequenceAt", PAIR "; int64[]=2", NULL, "error: the position is past the end"},
        {"SequenceAt", PAIR "; int64[]=-3", NULL, "error: the position is before the start"},
        {"SequenceAt", PAIR "; int64[]", NULL, "float32[u1, 2]"},
        {"SequenceAt", "list(float32[3], k); int32[]=4", NULL, "float32[3] if k >= 5"},
        {"SequenceAt", "unknown; int64[]=0", NULL, "unknown"},
        {"SequenceInsert", "list(float32[3], k); float32[4]", NULL, "list(float32[?], k + 1)"},
        {"SequenceInsert", PAIR "; int64[1]", NULL, "error: cannot insert int64 into a sequence of float32"},
        {"SequenceErase", PAIR "; int64[]=0", NULL, "list(float32[m, 2], 1)"},
        {"SequenceErase", PAIR, NULL, "list(float32[n, 2], 1)"},
        {"SequenceErase", "list(float32[3], k)", NULL, "list(float32[3], k - 1) if k >= 1"},
        {"SequenceErase", "{}", NULL, "error: the sequence is empty"},
        {"SplitToSequence", "float32[n, k]", "axis=1; keepdims=0", "list(float32[n], k)"},
        {"SplitToSequence", "float32[n, k]", NULL, "list(float32[1, k], n)"},
        {"SplitToSequence", "float32[4*n]; int64[]=4", NULL, "list(float32[4], n)"},
        {"SplitToSequence", "float32[n]; int64[]=4", NULL, "list(float32[?], (n + 3) // 4)"},
        {"SplitToSequence", "float32[n]; int64[2]=3,5", NULL, "list(float32[?], 2) if n == 8"},
        {"SplitToSequence", "float32[n]; int64[k]", NULL, "list(float32[?], k)"},
        {"SplitToSequence", "float32[n]; int64[]=0", NULL, "error: `split` must be positive"},
        {"ConcatFromSequence", PAIR, "axis=0", "float32[m + n, 2]"},
        {"ConcatFromSequence", PAIR, "axis=-1; new_axis=1", "float32[m, 2, 2] if m == n"},
        {"ConcatFromSequence", "list(float32[n, 2], k)", "axis=1", "float32[n, 2*k] if k >= 1"},
        {"ConcatFromSequence", "{float32[n] | float32[n, 1]}", "axis=0",
         "error: cannot join items of rank 1 and 2"},
        {"Optional", "float32[n]", NULL, "optional(float32[n])"},
        {"Optional", "", NULL, "error: attribute `type` is missing"},
        {"OptionalHasElement", "", NULL, "bool[]=0"},
        {"OptionalHasElement", "float32[n]", NULL, "bool[]=1"},
        {"OptionalHasElement", "optional(float32[n])", NULL, "bool[]=u0"},
        {"OptionalGetElement", "optional(list(float32[n], 2))", NULL, "list(float32[n], 2)"},
        {"OptionalGetElement", "optional(float32[n], 0)", NULL, "error: the optional is empty"},
        {"SequenceInsert", "{}; float32[n]; int64[]", NULL, "list(float32[n], 1)"},
        {"SequenceInsert", "unknown; float32[n]", NULL, "list(unknown, u0 + 1)"},
        {"SplitToSequence", "float32[4096]; int64[]=2", NULL, "list(float32[2], 2048)"},
        {"SplitToSequence", "float32[n]", "axis=1", "error: axis 1 does not exist"},
        {"ConcatFromSequence", "{float32[n] | float32}", "axis=0", "float32"},
        {"OptionalHasElement", "unknown", NULL, "bool[]"},
        {"SequenceInsert", "float32[n]; float32[n]", NULL, "error: input 0 must be a sequence"},
        {"SequenceErase", PAIR "; int64[]=2", NULL, "error: the position is past the end"},
        {"SequenceInsert", PAIR "; float32[1, 2]; int64[]=3", NULL, "error: the position is past the end"},
    };
    cr_expect_eq(count_wrong_cases(cases, DX_COUNT(cases)), 0);
}

Test(sequence_rules, items_keep_their_places)
{
    EXPECT_SCRIPT("float32[k, 2]", "xs: {float32[n, 2] | float32[m, 2]}", "x: float32[k, 2]",
                  "one := int64[]=1", "ys = SequenceInsert(xs x one)", "y = SequenceAt(ys one)");
    EXPECT_SCRIPT("float32[2]", "x: float32[10]", "four := int64[]=4", "last := int64[]=-1",
                  "ys = SplitToSequence(x four)", "y = SequenceAt(ys last)");
}

Test(sequence_rules, only_the_last_chunk_is_short)
{
#define CHUNKS "x: float32[n]", "four := int64[]=4", "ys = SplitToSequence(x four)"
    EXPECT_SCRIPT("float32[min(n - 4, 4)] if n >= 5", CHUNKS, "one := int64[]=1", "y = SequenceAt(ys one)");
    EXPECT_SCRIPT("float32[2, n] if n >= 1", "x: float32[2, n]", "four := int64[]=4",
                  "ys = SplitToSequence(x four) axis=-1", "y = ConcatFromSequence(ys) axis=1");
    EXPECT_SCRIPT("float32[4*n, 2] if n >= 1", "x: float32[4*n, 2]", "four := int64[]=4",
                  "ys = SplitToSequence(x four)", "y = ConcatFromSequence(ys) axis=0");
    EXPECT_SCRIPT("float32[4, 2*n] if n >= 1", "x: float32[4*n, 2]", "four := int64[]=4",
                  "ys = SplitToSequence(x four)", "y = ConcatFromSequence(ys) axis=1");
    EXPECT_SCRIPT("float32[1] if n >= 2", "x: float32[n]", "one := int64[]=1", "ys = SplitToSequence(x)",
                  "y = SequenceAt(ys one)");
    EXPECT_SCRIPT("float32[5]", "x: float32[8]", "sizes := int64[2]=3,5", "one := int64[]=1",
                  "ys = SplitToSequence(x sizes)", "y = SequenceAt(ys one)");
    EXPECT_SCRIPT("float32[n] if n >= 1", CHUNKS, "y = ConcatFromSequence(ys) axis=0");
}
