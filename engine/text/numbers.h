#pragma once

#include <optional>
#include <string_view>

#include "core/bytes.h"

// Numbers as Java prints and parses them.

namespace stoker {

// Room for whatever the Format functions write.
constexpr size_t kMaxNumberLength = 48;

// unscaled / 10^scale
struct ScaledDecimal {
  Int128 unscaled;
  int32_t scale;
};

// Double.toString gives the shortest digits only from Java 19 on. Called once, when the library loads.
void SetJavaPrintsShortestDigits(bool shortest);
bool JavaPrintsShortestDigits();

// The digits that the running JVM prints, with no trailing zeros. Empty for NaN, the infinities, and the very large and
// very small numbers that are left to Java.
std::optional<ScaledDecimal> JavaDigits(double value);
std::optional<ScaledDecimal> JavaDigits(float value);

// Double.toString and Float.toString. They return the end of the text, or null for a number that is left to Java.
char* FormatFloating(double value, char* text);
char* FormatFloating(float value, char* text);

// BigDecimal.toPlainString and BigDecimal.toString, for a scale from 0 to 38. They return the end of the text.
char* FormatPlainDecimal(Int128 unscaled, int32_t scale, char* text);
char* FormatDecimal(Int128 unscaled, int32_t scale, char* text);

// These take an optional sign, digits with an optional point, and an optional exponent, with no space around them.
// They are empty for any other text, which Java may still accept, and for a number that is out of range.
std::optional<double> ParseDouble(std::string_view text);
std::optional<float> ParseFloat(std::string_view text);
// Up to 38 digits. The scale may be negative.
std::optional<ScaledDecimal> ParseDecimal(std::string_view text);

}  // namespace stoker
