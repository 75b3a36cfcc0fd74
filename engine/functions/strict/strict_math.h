#pragma once

#include <optional>

// What java.lang.StrictMath gives, to the bit. Java defines that by the methods and coefficients of Sun's fdlibm 5.3,
// so the order of the operations here is fixed: each one rounds. The C library often differs in the last bit.

namespace stoker::strict {

double Exp(double x);
double Expm1(double x);
double Sinh(double x);
double Cosh(double x);
double Tanh(double x);

double Log(double x);
double Log10(double x);
double Log1p(double x);

double Asin(double x);
double Acos(double x);
double Atan(double x);
double Atan2(double y, double x);

double Cbrt(double x);
// Empty for an exponent of 2^31 or more.
std::optional<double> Pow(double base, double exponent);
// Empty for sides whose squares are near the ends of a double's range.
std::optional<double> Hypot(double x, double y);

}  // namespace stoker::strict
