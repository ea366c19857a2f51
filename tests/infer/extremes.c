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

Test(extremes, pass_through_a_mask_that_is_the_same_everywhere)
{
#define TOP "y = ReduceMax(picked) keepdims=0"
    EXPECT_SCRIPT("int64[]=n - 1", STEPS, "yes := bool[]=1", "picked = Where(yes steps end)", TOP);
    EXPECT_SCRIPT("int64[]=n", STEPS, "no := bool[]=0", "picked = Where(no steps end)", TOP);
    EXPECT_SCRIPT("int64[]", STEPS, "mask: bool[n]", "picked = Where(mask steps end)", TOP);
}

Test(extremes, are_not_those_of_a_part_or_of_two_that_vary)
{
#define COLUMN "last := int64[1]=1", "column = Unsqueeze(steps last)"
    EXPECT_SCRIPT("int64[n]", STEPS, COLUMN, "y = ReduceMax(column last) keepdims=0");
    EXPECT_SCRIPT("int64[]", STEPS, "down = Sub(end steps)", "picked = Mul(steps down)", TOP);
    EXPECT_SCRIPT("int64[]", STEPS, "picked = Max(steps one end)", TOP);
    EXPECT_SCRIPT("int64[1, 1]=0", STEPS, COLUMN, "from := int64[1]=0", "y = Slice(column from last)");
    /* A slice across the progression keeps all of it. */
    EXPECT_SCRIPT("int64[n, 1]", STEPS, COLUMN, "from := int64[1]=0", "y = Slice(column from last last)");
}
