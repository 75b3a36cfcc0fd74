#include "functions/double_values.h"

#include "core/copy.h"
#include "core/decimal.h"
#include "core/nested.h"
#include "functions/builtins.h"
#include "text/numbers.h"

namespace stoker {
namespace {

// Spark goes through the digits that Java prints.
MutableVectorPtr DecimalsFromDoubles(MemoryPool& pool, Type type, std::span<const double> values) {
  MutableVectorPtr result = Vector::Flat(pool, type, static_cast<int32_t>(values.size()), Storage::kInt128);
  for (size_t i = 0; i < values.size(); ++i) {
    std::optional<ScaledDecimal> digits = values[i] == 0 ? ScaledDecimal{0, 0} : JavaDigits(values[i]);
    const bool fits = digits && Rescale(digits->unscaled, digits->scale, type.scale) &&
                      FitsPrecision(digits->unscaled, type.precision);
    result->mutable_values<Int128>()[i] = fits ? digits->unscaled : 0;
    if (!fits) result->MutableNulls(pool)[i] = 1;
  }
  return result;
}

}  // namespace

VectorPtr ToDoubles(MemoryPool& pool, const VectorPtr& values) {
  if (values->storage() == Storage::kDouble) return values;
  Invocation call{pool, {&values, 1}, values->size(), TypeKind::kDouble, Array<int32_t>(pool)};
  if (!values->type().is_decimal()) {
    return VisitNumber(values->storage(), [&]<typename T>() {
      return MapRows<double, T>(call, [](T value) { return static_cast<double>(value); });
    });
  }
  VectorPtr doubles = BuiltinFunctions().Resolve("Cast", {{values->type()}, {nullptr}, call.result, {}})->kernel(call);
  Check(call.odd_rows.empty(), "every decimal has a nearest double");
  return doubles;
}

MutableVectorPtr FromDoubles(MemoryPool& pool, Type type, std::span<const double> values) {
  if (type.is_decimal()) return DecimalsFromDoubles(pool, type, values);
  MutableVectorPtr result = Vector::Flat(pool, type, static_cast<int32_t>(values.size()));
  VisitNumber(type.storage(),
              [&]<typename T>() { std::ranges::transform(values, result->mutable_values<T>(), JavaCast<T>); });
  return result;
}

VectorPtr MapPercentiles(Invocation& call, const PercentileFinder& find) {
  MemoryPool& pool = call.pool;
  const VectorPtr percentages = UnpackArray(pool, Vector::Slice(call.arguments[1], 0, 1)).values;
  const int32_t per_row = percentages->size();
  if (per_row == 0) return Vector::Constant(Vector::Null(pool, call.result), call.rows);
  CheckValueSize(int64_t{call.rows} * per_row);

  const Array<double> found(pool, int64_t{call.rows} * per_row, 0);
  const Array<int32_t> offsets(pool, call.rows + 1, 0);
  const Array<uint8_t> is_null(pool, call.rows);
  for (int32_t row = 0; row < call.rows; ++row) {
    is_null[row] =
        find(row, {percentages->values<double>(), static_cast<size_t>(per_row)}, &found[offsets[row]]) ? 0 : 1;
    offsets[row + 1] = offsets[row] + per_row;
  }

  const bool is_array = call.result.kind == TypeKind::kArray;
  MutableVectorPtr result = FromDoubles(pool, is_array ? call.result.child(0) : call.result, found.span());
  for (int32_t row = 0; row < call.rows && result->nulls() != nullptr; ++row) {
    if (std::memchr(result->nulls() + offsets[row], 1, per_row) != nullptr) call.odd_rows.PushBack(row);
  }
  if (is_array) result = PackArray(pool, call.result, offsets.span(), NarrowIfPossible(pool, result));
  std::ranges::copy(is_null, result->MutableNulls(pool));
  return NarrowIfPossible(pool, result);
}

}  // namespace stoker
