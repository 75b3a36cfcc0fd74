// Casts between strings and numbers or booleans.

#include <charconv>

#include "functions/builtins.h"
#include "functions/decimal_rows.h"
#include "text/numbers.h"
#include "text/utf8.h"

namespace stoker {
namespace {

using Text = std::string_view;
using NumberText = std::array<char, kMaxNumberLength>;

constexpr Text kDigits = "0123456789";

Text TrimSpaces(Text text) {
  while (!text.empty() && static_cast<uint8_t>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<uint8_t>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

// For text that is not in the usual form: null if it plainly is no value, and otherwise Spark's to judge.
// Any value has one of the `needed` characters, and only those and the `allowed` ones.
template <typename T>
Outcome<T> Unusual(Text text, Text needed, Text allowed, bool ansi) {
  const auto is_foreign = [&](char letter) {
    return letter > ' ' && letter < 0x7F && needed.find(letter) == Text::npos && allowed.find(letter) == Text::npos;
  };
  // Java knows the digits of other scripts too.
  const bool is_garbage =
      IsAscii(text) && (text.find_first_of(needed) == Text::npos || std::ranges::any_of(text, is_foreign));
  if (is_garbage && !ansi) return std::nullopt;
  return kAskSpark;
}

template <typename T>
Outcome<T> ToInteger(Text text, bool ansi, bool drops_fraction) {
  T value = 0;
  const bool has_plus = text.size() > 1 && text[0] == '+' && text[1] != '-';
  const auto [stop, error] = std::from_chars(text.begin() + (has_plus ? 1 : 0), text.end(), value);
  const Text rest(stop, text.end());
  if (error == std::errc() && rest.empty()) return value;
  const bool has_fraction = error == std::errc() && rest[0] == '.' && rest.find_first_not_of(kDigits, 1) == Text::npos;
  if (has_fraction && drops_fraction) return value;
  if (!ansi && (has_fraction || (error == std::errc::result_out_of_range && rest.empty()))) return std::nullopt;
  return Unusual<T>(text, "0123456789.", "+-", ansi);
}

template <typename T>
Outcome<T> ToFloating(Text text, std::optional<T> parsed, bool ansi) {
  if (parsed) return *parsed;
  // Also hexadecimal forms, type suffixes, NaN and Infinity.
  return Unusual<T>(text, "0123456789nN", "+-.abcdefABCDEFxXpPiItTyY", ansi);
}

Outcome<Int128> ToDecimal(Text text, Type type, bool ansi) {
  const std::optional<ScaledDecimal> number = ParseDecimal(text);
  if (!number) return Unusual<Int128>(text, kDigits, "+-.eE", ansi);
  if (number->unscaled == 0 && number->scale < 0) return kAskSpark;
  return FitDecimal(number->unscaled, number->scale, type);
}

Outcome<int8_t> ToBoolean(Text text, bool ansi) {
  const auto is = [&](Text word) {
    return std::ranges::equal(text, word, {},
                              [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter ^ 0x20 : letter; });
  };
  if (is("true") || is("t") || is("yes") || is("y") || is("1")) return 1;
  if (is("false") || is("f") || is("no") || is("n") || is("0")) return 0;
  if (ansi || !IsAscii(text) || text.find('\x7F') != Text::npos) return kAskSpark;
  return std::nullopt;
}

template <typename T, typename Parse>
Kernel Parsing(Parse parse) {
  return RowKernel<T, StringView>([=](const StringView& text) { return parse(TrimSpaces(text.view())); });
}

Kernel FromString(const Signature& signature) {
  const Type to = signature.result;
  const bool ansi = signature.is_ansi();
  if (to.kind == TypeKind::kBoolean) return Parsing<int8_t>([=](Text text) { return ToBoolean(text, ansi); });
  if (to.kind == TypeKind::kFloat)
    return Parsing<float>([=](Text text) { return ToFloating(text, ParseFloat(text), ansi); });
  if (to.kind == TypeKind::kDouble)
    return Parsing<double>([=](Text text) { return ToFloating(text, ParseDouble(text), ansi); });
  if (to.is_decimal()) {
    return [parse = Parsing<Int128>([=](Text text) { return ToDecimal(text, to, ansi); })](Invocation& call) {
      return NarrowIfPossible(call.pool, parse(call));
    };
  }
  return VisitInteger(to.storage(), [&]<typename T>() {
    return Parsing<T>(
        [=, drops_fraction = signature.is_legacy()](Text text) { return ToInteger<T>(text, ansi, drops_fraction); });
  });
}

// `format` returns the end of what it wrote, or null.
template <typename T, typename Format>
VectorPtr Print(Invocation& call, Format format) {
  return MapRows<StringView, T>(call, [=](StringArena& arena, T value) -> Outcome<StringView> {
    NumberText text;
    const char* end = format(value, text.data());
    if (end == nullptr) return kAskSpark;
    return arena.Copy(Text(text.data(), end));
  });
}

Kernel ToString(const Signature& signature) {
  const Type from = signature.arguments[0];
  if (from.kind == TypeKind::kBoolean) {
    return RowKernel<StringView, int8_t>([](int8_t value) { return StringView(Text(value != 0 ? "true" : "false")); });
  }
  if (from.is_decimal()) {
    return [=, format = signature.is_legacy() ? FormatDecimal : FormatPlainDecimal](Invocation& call) {
      return VisitDecimal(call.arguments[0]->storage(), [&]<typename T>() {
        return Print<T>(call, [=](Int128 unscaled, char* text) { return format(unscaled, from.scale, text); });
      });
    };
  }
  return VisitNumber(from.storage(), []<typename T>() -> Kernel {
    return [](Invocation& call) {
      return Print<T>(call, [](T value, char* text) {
        if constexpr (std::is_floating_point_v<T>) {
          return FormatFloating(value, text);
        } else {
          return std::to_chars(text, text + kMaxNumberLength, int64_t{value}).ptr;
        }
      });
    };
  });
}

bool HasText(Type type) {
  return type.is_integral() || type.is_floating() || type.is_decimal() || type.kind == TypeKind::kBoolean;
}

}  // namespace

void AddTextCasts(FunctionRegistry& registry) {
  registry.Add("Cast", [](const Signature& signature) -> std::optional<Function> {
    const Type from = signature.arguments[0];
    if (from.kind == TypeKind::kString && HasText(signature.result))
      return Function{FromString(signature), signature.is_ansi()};
    if (signature.result.kind == TypeKind::kString && HasText(from)) return Function{ToString(signature)};
    return std::nullopt;
  });
}

}  // namespace stoker
