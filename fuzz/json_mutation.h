/* A mutator for targets that read JSON. Changing bytes alone seldom leaves a document that parses. */
#ifndef FUZZ_JSON_MUTATION_H
#define FUZZ_JSON_MUTATION_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* Returns a new value for the member `key`, such as another operator's name, or NULL to leave it to chance.
 */
typedef json_t *member_maker(const char *key, unsigned *seed);

static size_t pick(unsigned *seed, size_t count)
{
    return count ? (size_t)rand_r(seed) % count : 0;
}

/* Appends each value below `parent` to `places`, as [container, key or index]. */
static void list_places(json_t *parent, json_t *places)
{
    const char *key = NULL;
    json_t *child = NULL;
    size_t index = 0;
    json_object_foreach(parent, key, child)
    {
        json_array_append_new(places, json_pack("[Os]", parent, key));
        list_places(child, places);
    }
    json_array_foreach(parent, index, child)
    {
        json_array_append_new(places, json_pack("[OI]", parent, (json_int_t)index));
        list_places(child, places);
    }
}

static json_t *value_at(const json_t *place)
{
    const json_t *parent = json_array_get(place, 0), *key = json_array_get(place, 1);
    return json_is_string(key) ? json_object_get(parent, json_string_value(key))
                               : json_array_get(parent, (size_t)json_integer_value(key));
}

/* Prefers a value that stands under the same key, since that mostly keeps the document well formed. */
static json_t *copy_of_another(const json_t *places, const json_t *key, unsigned *seed)
{
    enum { TRIES = 200 };
    const json_t *other = NULL;
    for (size_t i = pick(seed, 8) ? TRIES : 1; i-- && !json_equal(json_array_get(other, 1), key);)
        other = json_array_get(places, pick(seed, json_array_size(places)));
    return json_deep_copy(value_at(other));
}

static void mutate_place(const json_t *places, member_maker *make, unsigned *seed)
{
    static const json_int_t integers[] = {0,  1, -1, 2,  -2, 3,         4,         5,
                                          -5, 7, 12, 64, 65, INT32_MAX, INT64_MAX, INT64_MIN};
    const json_t *place = json_array_get(places, pick(seed, json_array_size(places))),
                 *key = json_array_get(place, 1);
    json_t *parent = json_array_get(place, 0),
           *made = json_is_string(key) ? make(json_string_value(key), seed) : NULL;
    const size_t index = (size_t)json_integer_value(key), action = pick(seed, 8);
    if (!made && action == 0) {
        (void)(json_is_string(key) ? json_object_del(parent, json_string_value(key))
                                   : json_array_remove(parent, index));
        return;
    }
    if (!made && json_is_integer(value_at(place)))
        made = json_integer(integers[pick(seed, sizeof integers / sizeof *integers)]);
    if (!made)
        made = copy_of_another(places, key, seed);
    if (json_is_string(key))
        json_object_set_new(parent, json_string_value(key), made);
    else
        (action == 1 ? json_array_insert_new : json_array_set_new)(parent, index, made);
}

static size_t mutate_json(uint8_t *data, size_t size, size_t capacity, unsigned seed, member_maker *make)
{
    json_t *root = pick(&seed, 8) ? json_loadb((const char *)data, size, 0, NULL) : NULL,
           *places = json_array();
    list_places(root, places);
    if (json_array_size(places))
        mutate_place(places, make, &seed);
    char *text = json_array_size(places) ? json_dumps(root, JSON_COMPACT) : NULL;
    const size_t length = text ? strlen(text) : 0;
    if (!text)
        size = LLVMFuzzerMutate(data, size, capacity);
    else if (length <= capacity)
        memcpy(data, text, size = length);
    free(text);
    json_decref(places);
    json_decref(root);
    return size;
}

#endif
