#pragma once
#define SAME(x) x
static inline float twice(float x) { return SAME(x) + x; }
