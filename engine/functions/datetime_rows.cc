#include "functions/datetime_rows.h"

#include <cmath>

namespace stoker {
namespace {

template <typename Wide, typename Narrow>
VectorPtr WidenAs(MemoryPool& pool, const VectorPtr& numbers, Type type) {
  if constexpr (std::is_same_v<Wide, Narrow>) {
    return numbers;
  } else {
    if (numbers->is_constant())
      return Vector::Constant(WidenAs<Wide, Narrow>(pool, numbers->leaf(), type), numbers->size());
    Invocation call{pool, {&numbers, 1}, numbers->size(), type, Array<int32_t>(pool)};
    return MapRows<Wide, Narrow>(call, [](Narrow number) { return static_cast<Wide>(number); });
  }
}

VectorPtr Widen(MemoryPool& pool, const VectorPtr& argument) {
  if (argument->type().is_decimal()) {
    if (argument->is_wide()) return argument;
    return WidenAs<Int128, int64_t>(pool, argument, Type::Decimal(kMaxPrecision, argument->type().scale));
  }
  if (argument->storage() == Storage::kFloat) return WidenAs<double, float>(pool, argument, TypeKind::kDouble);
  if (!IsSmallInteger(argument->storage())) return argument;
  return VisitInteger(argument->storage(),
                      [&]<typename T>() { return WidenAs<int64_t, T>(pool, argument, TypeKind::kLong); });
}

}  // namespace

Function MakeFunction(Kernel kernel, Raises raises, const Signature& signature) {
  return {std::move(kernel), raises == Raises::kInAnyMode || (raises == Raises::kWithAnsi && signature.is_ansi())};
}

void AddTyped(FunctionRegistry& registry, const std::string& name, const std::vector<TypeKind>& arguments,
              Raises raises, const Kernel& kernel) {
  registry.Add(name, [=](const Signature& signature) -> std::optional<Function> {
    if (!std::ranges::equal(signature.arguments, arguments, {}, &Type::kind)) return std::nullopt;
    return MakeFunction(kernel, raises, signature);
  });
}

void AddInZone(FunctionRegistry& registry, const std::string& name, const std::vector<TypeKind>& arguments,
               Raises raises, const std::function<Kernel(const TimeZone&)>& kernel_in) {
  std::vector<TypeKind> without_zones = arguments;
  std::ranges::replace(without_zones, TypeKind::kTimestamp, TypeKind::kTimestampNtz);
  registry.Add(name, [=](const Signature& signature) -> std::optional<Function> {
    const TimeZone* zone = nullptr;
    if (std::ranges::equal(signature.arguments, arguments, {}, &Type::kind)) {
      zone = ZoneOf(signature);
    } else if (std::ranges::equal(signature.arguments, without_zones, {}, &Type::kind)) {
      zone = &TimeZone::Utc();
    }
    if (zone == nullptr) return std::nullopt;
    return MakeFunction(kernel_in(*zone), raises, signature);
  });
}

Kernel InWideNumbers(Kernel kernel) {
  return [kernel = std::move(kernel)](Invocation& call) {
    std::vector<VectorPtr> arguments;
    for (const VectorPtr& argument : call.arguments) arguments.push_back(Widen(call.pool, argument));
    const bool narrows = call.result.storage() < Storage::kInt64;
    Invocation wide{call.pool, arguments, call.rows, narrows ? TypeKind::kLong : call.result,
                    Array<int32_t>(call.pool)};
    VectorPtr result = kernel(wide);
    if (narrows) {
      const VectorPtr longs = result;
      Invocation narrowing{call.pool, {&longs, 1}, call.rows, call.result, std::move(wide.odd_rows)};
      result = VisitInteger(call.result.storage(), [&]<typename T>() {
        return MapRows<T, int64_t>(narrowing, [](int64_t value) { return IfFits<T>(value); });
      });
      // A row that was odd before holds zero, so none is listed twice.
      std::ranges::sort(narrowing.odd_rows);
      wide.odd_rows = std::move(narrowing.odd_rows);
    }
    call.odd_rows = std::move(wide.odd_rows);
    return result;
  };
}

VectorPtr Reinterpret(Invocation& call) { return Vector::Retype(call.arguments[0], call.result); }

double RoundHalfTowardsPositive(double value) {
  const double below = std::floor(value);
  return below + (value - below >= 0.5 ? 1.0 : 0.0);
}

std::optional<std::string_view> SpelledOut(const Signature& signature, size_t argument) {
  const VectorPtr& literal = signature.literals[argument];
  if (signature.Option("isSpelledOut") != "true" || literal == nullptr || literal->IsNull(0)) return std::nullopt;
  return literal->values<StringView>()[0].view();
}

}  // namespace stoker
