/* Elements as long doubles, which hold every value of every dtype. It shares no code with the kernels. */
#ifndef TESTS_KERNEL_NUMBERS_H
#define TESTS_KERNEL_NUMBERS_H

#include <dimexpr/kernels.h>

typedef struct number_format {
    dx_dtype dtype;
    DLDataType dlpack;
    int digits, least_exponent; /* For floats: significant bits, and the exponent of the least normal. */
} number_format;

enum { FLOAT_FORMATS = 4, NUMBER_FORMATS = 13 };

/* The floats come first. */
extern const number_format number_formats[NUMBER_FORMATS];

const number_format *format_of(dx_dtype dtype);

long double read_number(dx_dtype dtype, const void *at);

/* Casts as docs/kernels.md says. */
long double cast_number(dx_dtype dtype, long double value);
void write_number(dx_dtype dtype, void *at, long double value);

/* The distance from a float of this size to the next. */
long double unit_in_last_place(dx_dtype dtype, long double value);

/* A whole number modulo 2^64. */
uint64_t wrap_number(long double value);

#endif
