#include "functions/builtins.h"
#include "functions/string_rows.h"
#include "text/printf_format.h"

namespace stoker {
namespace {

using enum TypeKind;

template <typename T>
bool AppendFloating(std::string& target, const PrintfConversion& conversion, T value) {
  if (conversion.letter != 's') return conversion.AppendFloating(target, value);
  std::array<char, kMaxNumberLength> text{};
  const char* end = FormatFloating(value, text.data());
  return end != nullptr && conversion.AppendText(target, {text.data(), end});
}

bool AppendDecimal(std::string& target, const PrintfConversion& conversion, const Vector& values, int32_t row) {
  const Int128 unscaled = values.is_wide() ? values.reader<Int128>()[row] : values.reader<int64_t>()[row];
  std::array<char, kMaxNumberLength> text{};
  return conversion.AppendText(target, {text.data(), FormatDecimal(unscaled, values.type().scale, text.data())});
}

bool AppendValue(std::string& target, const PrintfConversion& conversion, const Vector& values, int32_t row) {
  if (values.IsNull(row)) return conversion.AppendNull(target);
  switch (values.type().kind) {
    case kString:
      return conversion.AppendText(target, values.reader<StringView>()[row].view());
    case kBoolean:
      return conversion.AppendText(target, values.reader<int8_t>()[row] != 0 ? "true" : "false");
    case kFloat:
      return AppendFloating(target, conversion, values.reader<float>()[row]);
    case kDouble:
      return AppendFloating(target, conversion, values.reader<double>()[row]);
    case kDecimal:
      return AppendDecimal(target, conversion, values, row);
    default:
      return VisitInteger(values.storage(), [&]<typename T>() {
        return conversion.AppendInteger(target, values.reader<T>()[row], 8 * sizeof(T));
      });
  }
}

bool AppendRow(std::string& target, const PrintfFormat& format, std::span<const VectorPtr> values, int32_t row) {
  for (size_t i = 0; i < format.conversions.size(); ++i) {
    const PrintfConversion& conversion = format.conversions[i];
    target += format.texts[i];
    if (conversion.argument >= values.size() || !AppendValue(target, conversion, *values[conversion.argument], row)) {
      return false;
    }
  }
  target += format.texts.back();
  return true;
}

VectorPtr FormatRows(Invocation& call, PatternCache<PrintfFormat>& formats) {
  const MutableVectorPtr result = Vector::Flat(call.pool, call.result, call.rows);
  StringArena& arena = result->AddArena(call.pool);
  const Reader<StringView> sources = call.arguments[0]->reader<StringView>();
  std::string text;
  for (int32_t row = 0; row < call.rows; ++row) {
    text.clear();
    if (sources.IsNull(row)) {
      result->MutableNulls(call.pool)[row] = 1;
    } else if (const PrintfFormat* format = formats.Find(sources[row]);
               format == nullptr || !AppendRow(text, *format, call.arguments.subspan(1), row)) {
      call.odd_rows.PushBack(row);
    }
    result->mutable_values<StringView>()[row] = arena.Copy(text);
  }
  return result;
}

// Java is given Spark's internal values, so a date is its number of days.
bool IsPrintable(Type type) {
  return type.is_integral() || type.is_floating() || type.is_decimal() || type.kind == kString ||
         type.kind == kBoolean || type.kind == kNull || type.kind == kDate || type.kind == kTimestamp;
}

std::optional<Function> ResolveFormatString(const Signature& signature) {
  if (signature.arguments.empty() || signature.arguments[0].kind != kString ||
      !std::ranges::all_of(signature.arguments, IsPrintable)) {
    return std::nullopt;
  }
  if (IsPlannedLiteral(signature, 0) && !PrintfFormat::Compile(LiteralText(signature, 0).value_or(""))) {
    return std::nullopt;
  }
  const auto formats = std::make_shared<PatternCache<PrintfFormat>>();
  return Function{.kernel = [formats](Invocation& call) { return FormatRows(call, *formats); },
                  .can_fail = true,
                  .order = ArgumentOrder::kAll};
}

}  // namespace

void AddFormatString(FunctionRegistry& registry) { registry.Add("FormatString", ResolveFormatString); }

}  // namespace stoker
