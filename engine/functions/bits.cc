#include "core/nested_view.h"
#include "expr/binary_loop.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

using enum TypeKind;

constexpr int64_t kBitsInBitmap = 32768;

template <typename Operation>
std::optional<Function> ResolveBitwise(const Signature& signature) {
  const TypeKind kind = signature.result.kind;
  if (!signature.result.is_integral() || !signature.Takes({kind, kind})) return std::nullopt;
  const Kernel kernel = VisitInteger(signature.result.storage(), []<typename T>() -> Kernel {
    return [](Invocation& call) {
      return TryBinaryLoop<T, T>(call, [](T left, T right, T& result) {
        result = static_cast<T>(Operation()(left, right));
        return false;
      });
    };
  });
  return Function{kernel, false, true};
}

std::optional<Function> ResolveNot(const Signature& signature) {
  if (!signature.result.is_integral()) return std::nullopt;
  return Function{VisitInteger(signature.result.storage(), []<typename T>() {
    return RowKernel<T, T>([](T value) { return static_cast<T>(~value); });
  })};
}

// As in Java, only the low bits of the distance count.
template <typename T>
void AddShifts(FunctionRegistry& registry, TypeKind kind) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto add = [&](const std::string& name, auto shift) {
    registry.Add(name, {kind, kInt}, RowKernel<T, T, int32_t>([=](T value, int32_t distance) {
                   return static_cast<T>(shift(value, distance & (8 * sizeof(T) - 1)));
                 }));
  };
  add("ShiftLeft", [](T value, size_t distance) { return value << distance; });
  add("ShiftRight", [](T value, size_t distance) { return value >> distance; });
  add("ShiftRightUnsigned", [](T value, size_t distance) { return static_cast<Unsigned>(value) >> distance; });
}

// Spark widens the value to 64 bits first, sign and all.
std::optional<Function> ResolveCount(const Signature& signature) {
  const Type type = signature.arguments[0];
  if (!type.is_integral() && type != kBoolean) return std::nullopt;
  return Function{VisitInteger(type.storage(), []<typename T>() -> Kernel {
    return [](Invocation& call) {
      const VectorPtr input = Flatten(call.pool, call.arguments[0]);
      MutableVectorPtr result = AllocateResult(call, Storage::kInt32);
      Vectorized([rows = call.rows, values = input->values<T>(), counts = result->mutable_values<int32_t>()] {
        for (int32_t i = 0; i < rows; ++i) counts[i] = std::popcount(static_cast<uint64_t>(int64_t{values[i]}));
      });
      return result;
    };
  })};
}

std::optional<Function> ResolveGet(const Signature& signature) {
  const Type type = signature.arguments[0];
  if (!type.is_integral() || signature.arguments[1] != kInt) return std::nullopt;
  const auto is_inside = [bits = 8 * WidthOf(type.storage())](int32_t position) {
    return position >= 0 && position < bits;
  };
  const Kernel kernel = VisitInteger(type.storage(), [=]<typename T>() {
    return RowKernel<int8_t, T, int32_t>([=](T value, int32_t position) -> Outcome<int8_t> {
      if (!is_inside(position)) return kAskSpark;
      return static_cast<int8_t>(value >> position & 1);
    });
  });
  const VectorPtr& position = signature.literals[1];
  return Function{kernel, position == nullptr || !is_inside(position->values<int32_t>()[0])};
}

int64_t BitmapBucket(int64_t value) { return value > 0 ? 1 + (value - 1) / kBitsInBitmap : value / kBitsInBitmap; }

int64_t BitmapPosition(int64_t value) { return value > 0 ? (value - 1) % kBitsInBitmap : -(value % kBitsInBitmap); }

int64_t BitmapCount(const StringView& bitmap) {
  return Vectorized([bytes = BytesOf(bitmap), size = int64_t{bitmap.size()}] {
    int64_t count = 0;
    int64_t i = 0;
    for (; i + kWordBytes <= size; i += kWordBytes) count += std::popcount(Load<uint64_t>(bytes + i));
    for (; i < size; ++i) count += std::popcount(bytes[i]);
    return count;
  });
}

}  // namespace

void AddBits(FunctionRegistry& registry) {
  registry.Add("BitwiseAnd", ResolveBitwise<std::bit_and<>>);
  registry.Add("BitwiseOr", ResolveBitwise<std::bit_or<>>);
  registry.Add("BitwiseXor", ResolveBitwise<std::bit_xor<>>);
  registry.Add("BitwiseNot", ResolveNot);
  registry.Add("BitwiseCount", ResolveCount);
  registry.Add("BitwiseGet", ResolveGet);
  AddShifts<int32_t>(registry, kInt);
  AddShifts<int64_t>(registry, kLong);
  registry.Add("BitmapExpressionUtils.bitmapBucketNumber", {kLong}, RowKernel<int64_t, int64_t>(BitmapBucket));
  registry.Add("BitmapExpressionUtils.bitmapBitPosition", {kLong}, RowKernel<int64_t, int64_t>(BitmapPosition));
  registry.Add("BitmapExpressionUtils.bitmapCount", {kBinary}, RowKernel<int64_t, StringView>(BitmapCount));
}

}  // namespace stoker
