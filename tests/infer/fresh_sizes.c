/* Which sizes become fresh symbols, and which of those are the same. */
#include "tests/infer/script.h"

Test(fresh_sizes, one_mask_has_one_count)
{
#define SEARCHED "mask: bool[n, 2]", "first = NonZero(mask)"
    EXPECT_SCRIPT("int64[2, u0]", SEARCHED, "y = NonZero(mask)");
    EXPECT_SCRIPT("int64[2, u0]", SEARCHED, "to := int64[2]=n,1", "same = Expand(mask to)",
                  "y = NonZero(same)");
    EXPECT_SCRIPT("int64[3, u1]", SEARCHED, "to := int64[3]=3,1,1", "more = Expand(mask to)",
                  "y = NonZero(more)");
    EXPECT_SCRIPT("int64[2, u1]", SEARCHED, "other = Not(mask)", "y = NonZero(other)");
#define FLATTENED SEARCHED, "all := int64[1]=-1", "flat = Reshape(mask all)"
    EXPECT_SCRIPT("float32[u0]", FLATTENED, "x: float32[2*n]", "y = Compress(x flat)");
    EXPECT_SCRIPT("float32[u1]", FLATTENED, "shorter: float32[n]", "y = Compress(shorter flat)");
}

Test(fresh_sizes, a_count_ends_with_its_branch)
{
    EXPECT_SCRIPT("int64[1, u1]", "mask: bool[n]", "flag: bool[]", "z = If(flag)", "{ then_branch -> mask",
                  "inner = NonZero(mask)", "}", "{ else_branch -> mask", "}", "y = NonZero(mask)");
}

Test(fresh_sizes, resize_keeps_the_axes_beside_an_unknown_scale)
{
#define JOINED(computed)                                                                                     \
    "x: float32[n, 3, h, w]", "fixed := float32[2]=1,2", computed, "scales = Concat(fixed computed) axis=0", \
        "y = Resize@10(x scales)"
    EXPECT_SCRIPT("float32[n, 6, u0, u1]", JOINED("computed: float32[2]"));
    EXPECT_SCRIPT("float32[u0, u1, u2, u3] if k == 2", JOINED("computed: float32[k]"));
}

Test(fresh_sizes, a_count_of_zero_may_copy_a_size_in_a_reshape)
{
#define RESHAPED(rest)                                                              \
    "mask: bool[n]", "found = NonZero(mask)", "count = Shape(found) start=1", rest, \
        "to = Concat(count rest) axis=0", "y = Reshape(found to)"
    EXPECT_SCRIPT("int64[max(u0, 1), u0 // max(u0, 1)]", RESHAPED("rest := int64[1]=-1"));
    EXPECT_SCRIPT("int64[u0, 1] if n >= 1", RESHAPED("rest := int64[1]=1"));
}
