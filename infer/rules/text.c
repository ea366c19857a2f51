/* Strings, n-grams, and the searches that generate text. */
#include "infer/rules/helpers/values.h"

static dx_shape read_vector_or_matrix(dx_site *site)
{
    const dx_shape x = dxi_input_of_min_rank(site, 0, 1);
    if (x.rank > 2)
        dx_reject(site, "input 0 must have rank 1 or 2, not %zu", x.rank);
    return x;
}

static void infer_string_normalizer(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = read_vector_or_matrix(site);
    if (!dx_site_ok(site))
        return;
    if (shape.rank == 2)
        shape.dims[0] =
            dxi_require_equal(site, shape.dims[0], DXI_INT(1), "a matrix of strings must have one row");
    /* If no word is left, one empty string stands in. */
    const dx_expr **words = &shape.dims[shape.rank - 1];
    dx_require(site, dx_ge(ctx, *words, DXI_INT(1)), "there are no strings");
    if (dx_attr_strings(site, "stopwords").count > 0 && !dxi_is_constant(*words, 1))
        *words = dx_fresh_size(site, DXI_INT(1), *words);
    dx_set_output(site, 0, &shape);
}

static void infer_string_split(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = dx_input_shape(site, 0);
    dx_set_output(site, 1, &shape);
    const int64_t splits = dx_attr_int(site, "maxsplit", -1);
    const dx_expr *most = splits >= 0 ? dx_add(ctx, DXI_INT(splits), DXI_INT(1)) : NULL;
    const bool empty = dxi_is_constant(dxi_volume(ctx, &shape, 0, shape.rank), 0);
    dx_shape_append(ctx, &shape, empty ? DXI_INT(0) : dx_fresh_size(site, NULL, most));
    dx_set_output(site, 0, &shape);
}

static void infer_tokenizer(dx_ctx *ctx, dx_site *site)
{
    dx_shape shape = read_vector_or_matrix(site);
    /* With no strings there is no axis for the tokens. */
    if (dx_in_case(site, dxi_is_empty(ctx, &shape)) && shape.rank > 0)
        shape.dims[shape.rank - 1] = DXI_INT(0);
    else
        dx_shape_append(ctx, &shape, dx_fresh_size(site, NULL, NULL));
    dx_set_output(site, 0, &shape);
}

static void infer_tfidf(dx_ctx *ctx, dx_site *site)
{
    /* onnxruntime takes a scalar as a sequence of one. */
    const bool scalar = dx_input_shape(site, 0).rank == 0;
    const dx_shape x = scalar ? DXI_SHAPE(DXI_INT(1)) : read_vector_or_matrix(site);
    if (x.rank == 2)
        dxi_require_in_onnxruntime(site, dx_ge(ctx, x.dims[0], DXI_INT(1)), "the batch is empty");
    const dx_ints columns = dx_attr_ints(site, dx_attr_required(site, "ngram_indexes"));
    int64_t last = -1;
    for (size_t i = 0; i < columns.count; i++)
        last = columns.items[i] > last ? columns.items[i] : last;
    dx_shape y = {0};
    dxi_append_axes(ctx, &y, &x, 0, x.rank - 1);
    dx_shape_append(ctx, &y, dx_add(ctx, DXI_INT(last), DXI_INT(1)));
    dx_set_output(site, 0, &y);
}

static void infer_murmur_hash(dx_ctx *ctx, dx_site *site)
{
    dx_set_output_dtype(site, 0, dx_attr_int(site, "positive", 1) ? DX_UINT32 : DX_INT32);
    dxi_infer_same_shape(ctx, site);
}

static void infer_ngram_repeat_block(dx_ctx *ctx, dx_site *site)
{
    (void)ctx;
    const dx_shape scores = dx_input_of_rank(site, 1, 2);
    dxi_require_equal(site, dx_input_of_rank(site, 0, 2).dims[0], scores.dims[0], "the batch sizes differ");
    dxi_trust_indices(site, 0);
    dx_set_output(site, 0, &scores);
}

/* The searches pad every sequence to `max_length`. Their decoders are not inferred, so the outputs that
 * hold a score for each word of the vocabulary stay unknown. */
#define DECODER_UNCHECKED "the decoder is not inferred"

static void infer_greedy_search(dx_ctx *ctx, dx_site *site)
{
    dx_note_unchecked(site, DECODER_UNCHECKED);
    const dx_expr *batch = dx_input_of_rank(site, 0, 2).dims[0];
    DXI_SET_OUTPUT(site, 0, batch, dxi_input_size(ctx, site, 1, "max_length"));
}

static void infer_beam_search(dx_ctx *ctx, dx_site *site)
{
    enum { MAX_LENGTH = 1, RETURNED = 4 };
    dx_note_unchecked(site, DECODER_UNCHECKED);
    const dx_expr *batch = dxi_input_of_min_rank(site, 0, 2).dims[0];
    const dx_expr *length = dxi_input_size(ctx, site, MAX_LENGTH, "max_length");
    const dx_expr *returned = dxi_input_size(ctx, site, RETURNED, "num_return_sequences");
    DXI_SET_OUTPUT(site, 0, batch, returned, length);
    DXI_SET_OUTPUT(site, 1, batch, returned);
}

#define BEAM_SEARCH "int32|float, int32, int32?, int32, int32, any?... -> int32, any?..."

static const dxi_op_def rows[] = {
    {"RegexFullMatch", 20, "string -> bool", dxi_infer_same_shape, .attributes = "pattern"},
    {"StringConcat", 20, "string, string -> string", dxi_infer_broadcast},
    {"StringNormalizer", 10, "string -> string", infer_string_normalizer,
     .attributes = "case_change_action is_case_sensitive locale stopwords"},
    {"StringSplit", 20, "string -> string, int64", infer_string_split, .attributes = "delimiter maxsplit"},
    {"TfIdfVectorizer", 9, "string|index -> float32", infer_tfidf,
     .attributes = "max_gram_length max_skip_count min_gram_length mode ngram_counts ngram_indexes "
                   "pool_int64s pool_strings weights"},
    {"com.microsoft.BeamSearch", 1, BEAM_SEARCH, infer_beam_search,
     .attributes = "decoder decoder_start_token_id early_stopping encoder eos_token_id init_decoder "
                   "model_type no_repeat_ngram_size pad_token_id vocab_size"},
    {"com.microsoft.GreedySearch", 1, "int32, int32, any?... -> int32", infer_greedy_search,
     .attributes = "decoder decoder_start_token_id encoder eos_token_id init_decoder model_type "
                   "no_repeat_ngram_size pad_token_id vocab_size"},
    {"com.microsoft.MurmurHash3", 1, "number|string -> any", infer_murmur_hash,
     .attributes = "positive seed"},
    {"com.microsoft.NGramRepeatBlock", 1, "int64, T:float -> T", infer_ngram_repeat_block,
     .attributes = "ngram_size"},
    {"com.microsoft.Sampling", 1, "int32, int32, any?... -> int32, any?", infer_greedy_search,
     .attributes = "custom decoder decoder_start_token_id encoder eos_token_id filter_value init_decoder "
                   "min_tokens_to_keep model_type no_repeat_ngram_size pad_token_id presence_penalty "
                   "temperature top_p vocab_size"},
    {"com.microsoft.Tokenizer", 1, "string -> string", infer_tokenizer,
     .attributes = "mark mincharnum pad_value separators tokenexp"},
    {"com.microsoft.WhisperBeamSearch", 1, BEAM_SEARCH, infer_beam_search,
     .attributes = "beginning_timestamp_token_id decoder decoder_output_cross_qk decoder_start_token_id "
                   "early_stopping encoder eos_token_id init_decoder model_type no_repeat_ngram_size "
                   "no_speech_token_id no_timestamps_token_id pad_token_id start_of_lm_token_id "
                   "transcribe_token_id translate_token_id vocab_size"},
};
DXI_DEFINE_FAMILY(text, rows);
