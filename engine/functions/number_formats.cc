// format_number, to_number and to_char.

#include <charconv>
#include <cmath>

#include "functions/builtins.h"
#include "functions/decimal_rows.h"
#include "functions/string_rows.h"
#include "text/fixed_point.h"
#include "text/number_picture.h"

namespace stoker {
namespace {

constexpr int32_t kMaxPlaces = 100;

// For a double whose printed digits are halfway: DecimalFormat then goes by its exact binary value.
TieBreak BreakTie(double magnitude, ScaledDecimal digits, int32_t places) {
  std::array<char, kMaxNumberLength + kMaxPlaces> exact{};
  const char* end = std::to_chars(exact.begin(), exact.end(), magnitude, std::chars_format::fixed, places).ptr;
  const auto truncated_digit = static_cast<char>('0' + Magnitude(digits.unscaled) / 10 % 10);
  return end[-1] == truncated_digit ? TieBreak::kTowardZero : TieBreak::kAwayFromZero;
}

bool AppendFormatted(std::string& target, double number, const FixedPointLayout& layout) {
  const std::optional<ScaledDecimal> digits = JavaDigits(number);
  if (!digits) return false;
  const bool is_halfway = IsHalfway(*digits, layout.max_places);
  // DecimalFormat is misled by the zero of 5.0E-4.
  if (is_halfway && Magnitude(digits->unscaled) == 5 && digits->scale > 3) return false;
  if (std::signbit(number)) target += '-';
  AppendFixedPoint(target, *digits, layout,
                   is_halfway ? BreakTie(std::abs(number), *digits, layout.max_places) : TieBreak::kToEven);
  return true;
}

// The layout that the second argument asks for.
class Layouts {
 public:
  Outcome<FixedPointLayout> Find(int32_t places) {
    if (places < 0) return std::nullopt;
    if (places > kMaxPlaces) return kAskSpark;
    return FixedPointLayout{.group_size = 3, .min_places = places, .max_places = places};
  }

  Outcome<FixedPointLayout> Find(const StringView& pattern) {
    if (pattern.size() == 0) return Find(0);
    const FixedPointLayout* layout = patterns_.Find(pattern);
    if (layout == nullptr) return kAskSpark;
    return *layout;
  }

 private:
  PatternCache<FixedPointLayout> patterns_;
};

template <typename Number, typename Format>
VectorPtr FormatNumbers(Invocation& call) {
  using State = Outcome<FixedPointLayout>::State;
  const int32_t scale = call.arguments[0]->type().scale;
  Layouts layouts;
  std::string text;
  return MapRows<StringView, Number, Format>(
      call, [&](StringArena& arena, const Number& number, const Format& format) -> Outcome<StringView> {
        const Outcome<FixedPointLayout> layout = layouts.Find(format);
        if (layout.state == State::kNull) return std::nullopt;
        if (layout.state == State::kOdd) return kAskSpark;
        text.clear();
        if constexpr (std::is_floating_point_v<Number>) {
          if (!AppendFormatted(text, number, layout.value)) return kAskSpark;
        } else {
          if (number < 0) text += '-';
          AppendFixedPoint(text, {number, scale}, layout.value, TieBreak::kToEven);
        }
        return arena.Copy(text);
      });
}

template <typename Format>
VectorPtr FormatAnyNumbers(Invocation& call) {
  if (call.arguments[0]->is_wide()) return FormatNumbers<Int128, Format>(call);
  return VisitNumber(call.arguments[0]->storage(),
                     [&]<typename Number>() { return FormatNumbers<Number, Format>(call); });
}

std::optional<Function> ResolveFormatNumber(const Signature& signature) {
  const Type number = signature.arguments[0];
  if (!number.is_integral() && !number.is_floating() && !number.is_decimal()) return std::nullopt;
  if (signature.Takes({number.kind, TypeKind::kInt})) return Function{FormatAnyNumbers<int32_t>};
  if (!signature.Takes({number.kind, TypeKind::kString})) return std::nullopt;
  const std::optional<std::string_view> pattern = LiteralText(signature, 1);
  const bool is_known = pattern && (pattern->empty() || FixedPointLayout::Compile(*pattern));
  if (!is_known && IsPlannedLiteral(signature, 1)) return std::nullopt;
  return Function{.kernel = FormatAnyNumbers<StringView>, .can_fail = !is_known};
}

// Spark requires the format to be a constant.
std::optional<NumberPicture> PictureOf(const Signature& signature, TypeKind input) {
  if (!signature.Takes({input, TypeKind::kString})) return std::nullopt;
  const std::optional<std::string_view> format = LiteralText(signature, 1);
  return format ? NumberPicture::Compile(*format) : std::nullopt;
}

std::optional<Function> ResolveToNumber(const Signature& signature, bool raises) {
  std::optional<NumberPicture> picture = PictureOf(signature, TypeKind::kString);
  if (!picture || !signature.result.is_decimal()) return std::nullopt;
  const auto kernel = [picture = *std::move(picture), raises](Invocation& call) {
    return MapToDecimal<StringView>(call, [&](const StringView& text) -> Outcome<Int128> {
      Int128 unscaled = 0;
      const NumberPicture::Reading reading = picture.Parse(text.view(), unscaled);
      if (reading == NumberPicture::Reading::kNumber) return unscaled;
      if (reading == NumberPicture::Reading::kMismatch && !raises) return std::nullopt;
      return kAskSpark;
    });
  };
  return Function{.kernel = kernel, .can_fail = true};
}

std::optional<Function> ResolveToCharacter(const Signature& signature) {
  std::optional<NumberPicture> picture = PictureOf(signature, TypeKind::kDecimal);
  if (!picture) return std::nullopt;
  return Function{[picture = *std::move(picture), scale = signature.arguments[0].scale](Invocation& call) {
    return VisitDecimal(call.arguments[0]->storage(), [&]<typename Unscaled>() {
      return WriteRows<Unscaled>(call, [&](std::string& target, const Unscaled& unscaled) {
        picture.Format(target, {unscaled, scale});
        return true;
      });
    });
  }};
}

}  // namespace

void AddNumberFormats(FunctionRegistry& registry) {
  registry.Add("FormatNumber", ResolveFormatNumber);
  registry.Add("ToNumber", [](const Signature& signature) { return ResolveToNumber(signature, /*raises=*/true); });
  registry.Add("TryToNumber", [](const Signature& signature) { return ResolveToNumber(signature, /*raises=*/false); });
  registry.Add("ToCharacter", ResolveToCharacter);
}

}  // namespace stoker
