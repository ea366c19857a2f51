/* The ways in which a reduction's kernel loads its elements and widens them. */
#ifndef DXI_REDUCE_READERS_CUH
#define DXI_REDUCE_READERS_CUH

#include "kernels/cuda/access.cuh"
#include "kernels/fold.h"

#include <algorithm>
#include <type_traits>

namespace
{

/* What a thread has in flight: this many bytes, in no more than this many loads. */
constexpr int batch_bytes = 64;
constexpr int most_loads_in_batch = 16;

/* Loads `Along` elements of one output at a time, or one element of each of `Across` outputs. */
template <typename Storage, int Along, int Across> struct PackReader {
    using Bits = Storage;
    /* Narrow elements stay together in a word until they are needed, or each would take a register. */
    using Word = std::conditional_t<(sizeof(Bits) < sizeof(uint32_t) && Along * Across > 1), uint32_t, Bits>;
    static constexpr int per_word = sizeof(Word) / sizeof(Bits);
    using Load = Pack<Word, Along * Across / per_word>;
    static constexpr int along = Along;
    static constexpr int across = Across;
    static constexpr int batch = std::min<int>(batch_bytes / sizeof(Load), most_loads_in_batch);
    /* On one multiprocessor, at least. It sets how many registers a thread may have before it spills. */
    static constexpr int resident_blocks = Across == 4 ? 2 : 3;

    static __device__ __forceinline__ Load load(const dxi_recipe & /*recipe*/, const char *at)
    {
        return load_at<Load>(at);
    }

    static __device__ __forceinline__ Bits element(const Load &load, int index)
    {
        return Bits(load.bits[index / per_word] >> 8 * sizeof(Bits) * (index % per_word));
    }
};

enum class Elements { floats, integers, any };

template <dx_dtype Dtype, typename Bits, int Along, int Across>
struct FloatReader : PackReader<Bits, Along, Across> {
    static constexpr Elements elements = Elements::floats;
    static constexpr dx_dtype dtype = Dtype;

    static __device__ __forceinline__ dxi_word decode(const dxi_recipe & /*recipe*/, Bits bits)
    {
        return dxi_decode_element(Dtype, bits);
    }
};

/* Serves every integer dtype of one width, and bool, if the only cast is to bool. */
template <typename Bits, int Along, int Across> struct IntegerReader : PackReader<Bits, Along, Across> {
    static constexpr Elements elements = Elements::integers;
    static constexpr dx_dtype dtype = DX_DTYPE_UNKNOWN;

    /* As dxi_prepare() of the decoded element, with no branch on the dtype. */
    static __device__ __forceinline__ dxi_word decode(const dxi_recipe &recipe, Bits bits)
    {
        using Wide = std::conditional_t<sizeof(Bits) < sizeof(int32_t), int32_t, uint64_t>;
        const bool as_bool = recipe.from == DX_BOOL || recipe.to == DX_BOOL;
        const Bits most = as_bool ? 1 : Bits(~Bits{0});
        const Wide sign = dxi_is_signed(recipe.from) ? Wide{1} << (8 * sizeof(Bits) - 1) : 0;
        return dxi_bits_word(uint64_t((Wide(bits < most ? bits : most) ^ sign) - sign) ^ recipe.flip);
    }
};

/* Serves every dtype and cast, an element at a time. */
struct AnyReader : PackReader<uint64_t, 1, 1> {
    static constexpr Elements elements = Elements::any;
    static constexpr dx_dtype dtype = DX_DTYPE_UNKNOWN;
    static constexpr int batch = 4;

    static __device__ __forceinline__ Load load(const dxi_recipe &recipe, const char *at)
    {
        return {{load_bits_at(at, dxi_bytes_of(recipe.from))}};
    }

    static __device__ __forceinline__ dxi_word decode(const dxi_recipe &recipe, Bits bits)
    {
        return dxi_prepare(&recipe, dxi_decode_element(recipe.from, bits));
    }
};

} // namespace
#endif
