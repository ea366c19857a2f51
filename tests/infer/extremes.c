/* Tensors whose size is a formula, so that only their least and greatest elements are known. */
#include "tests/infer/script.h"

Test(extremes, stand_in_for_elements)
{
#define STEPS                                                                     \
    "zero := int64[]=0", "one := int64[]=1", "end := int64[]=n", "assume n >= 1", \
        "steps = Range(zero end one)"
#define THREES "size := int64[1]=n", "threes = ConstantOfShape(size) value=int64[1]=3"
    EXPECT_SCRIPT("int64[]=3*n", THREES, "y = ReduceSum(threes) keepdims=0");
    EXPECT_SCRIPT("int64[]", THREES, "y = ReduceProd(threes) keepdims=0");
    EXPECT_SCRIPT("int64[]", THREES, "y = ReduceMax(threes) keepdims=0"); /* It may be empty. */
    EXPECT_SCRIPT("int64[]", STEPS, "y = ReduceSum(steps) keepdims=0");
    EXPECT_SCRIPT("int64[]=0", STEPS, "y = ReduceMin(steps) keepdims=0");
    EXPECT_SCRIPT("int64[]=max(n - 1, 3)", STEPS, THREES, "both = Concat(steps threes) axis=0",
                  "y = ReduceMax(both) keepdims=0");
    EXPECT_SCRIPT("int64[]", "m := int64[1]=m", STEPS, "nines = ConstantOfShape(m) value=int64[1]=9",
                  "both = Concat(steps nines) axis=0", "y = ReduceMax(both) keepdims=0");
    EXPECT_SCRIPT("int64[]=n - 1", STEPS, THREES, "found = NonZero(threes)",
                  "y = ReduceMax(found) keepdims=0");
    EXPECT_SCRIPT("int64[1, n]", STEPS, "inside = Less(steps end)", "y = NonZero(inside)");
    EXPECT_SCRIPT("int64[1, u0]", STEPS, "first = Less(steps one)", "y = NonZero(first)");
}
