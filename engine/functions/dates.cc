// Functions of dates alone.

#include "functions/builtins.h"
#include "functions/datetime_rows.h"
#include "text/text_cursor.h"
#include "text/utf8.h"

namespace stoker {
namespace {

constexpr int32_t kMaxYear = 999'999'999;

template <typename Field>
Kernel DateField(Field field) {
  return RowKernel<int32_t, int32_t>(field);
}

// An ISO week belongs to the year of its Thursday.
int64_t ThursdayOf(int32_t date) { return int64_t{date} - WeekdayOf(date) + 3; }

// Days wrap around in every mode.
template <typename Days>
Kernel ShiftDays(int64_t sign) {
  return RowKernel<int32_t, int32_t, Days>(
      [sign](int32_t date, Days days) { return static_cast<int32_t>(date + sign * days); });
}

int32_t LastDayOfMonth(int32_t date) {
  const CivilDate civil = ToCivil(date);
  return static_cast<int32_t>(int64_t{date} - civil.day + DaysInMonth(civil.year, civil.month));
}

std::optional<int32_t> WeekdayNamed(std::string_view name) {
  for (int32_t weekday = 0; weekday < 7; ++weekday) {
    const size_t length = name.size() == 2 || name.size() == 3 ? name.size() : std::string_view::npos;
    if (EqualsInAnyCase(name, WeekdayName(weekday).substr(0, length))) return weekday;
  }
  return std::nullopt;
}

std::optional<Function> ResolveNextDay(const Signature& signature) {
  if (!signature.Takes({TypeKind::kDate, TypeKind::kString})) return std::nullopt;
  const std::optional<std::string_view> spelled = SpelledOut(signature, 1);
  if (spelled && !WeekdayNamed(*spelled)) return std::nullopt;
  const auto kernel = [ansi = signature.is_ansi()](Invocation& call) {
    LastMeaning<WeekdayNamed> weekdays;
    return MapRows<int32_t, int32_t, StringView>(call, [&](int32_t date, const StringView& name) -> Outcome<int32_t> {
      const std::optional<int32_t>& weekday = weekdays.Of(name);
      if (!weekday) return Invalid<int32_t>(!ansi && IsAscii(name.view()));
      if (!IsOrdinaryDate(date)) return kAskSpark;
      return static_cast<int32_t>(date + 1 + FloorModulo(*weekday - WeekdayOf(date + 1), 7));
    });
  };
  return MakeFunction(kernel, Raises::kWithAnsi, signature);
}

std::optional<Function> ResolveMakeDate(const Signature& signature) {
  if (!signature.Takes({TypeKind::kInt, TypeKind::kInt, TypeKind::kInt})) return std::nullopt;
  const auto make = [ansi = signature.is_ansi()](int32_t year, int32_t month, int32_t day) {
    if (year < -kMaxYear || year > kMaxYear || !Exists({year, month, day})) return Invalid<int32_t>(!ansi);
    return IfFits<int32_t>(FromCivil({year, month, day}));
  };
  return Function{RowKernel<int32_t, int32_t, int32_t, int32_t>(make), true};
}

void AddFields(FunctionRegistry& registry) {
  using enum TypeKind;
  registry.Add("Year", {kDate}, DateField([](int32_t date) { return ToCivil(date).year; }));
  registry.Add("Quarter", {kDate}, DateField([](int32_t date) { return (ToCivil(date).month + 2) / 3; }));
  registry.Add("Month", {kDate}, DateField([](int32_t date) { return ToCivil(date).month; }));
  registry.Add("DayOfMonth", {kDate}, DateField([](int32_t date) { return ToCivil(date).day; }));
  registry.Add("DayOfYear", {kDate}, DateField([](int32_t date) { return DayOfYear(date); }));
  registry.Add("WeekDay", {kDate}, DateField([](int32_t date) { return WeekdayOf(date); }));
  registry.Add("DayOfWeek", {kDate}, DateField([](int32_t date) { return (WeekdayOf(date) + 1) % 7 + 1; }));
  registry.Add("WeekOfYear", {kDate}, DateField([](int32_t date) { return (DayOfYear(ThursdayOf(date)) + 6) / 7; }));
  registry.Add("YearOfWeek", {kDate}, DateField([](int32_t date) { return ToCivil(ThursdayOf(date)).year; }));
  registry.Add("DayName", {kDate}, RowKernel<StringView, int32_t>([](int32_t date) {
                 return StringView(WeekdayName(WeekdayOf(date)).data(), 3);
               }));
  registry.Add("MonthName", {kDate}, RowKernel<StringView, int32_t>([](int32_t date) {
                 return StringView(MonthName(ToCivil(date).month).data(), 3);
               }));
}

}  // namespace

void AddDates(FunctionRegistry& registry) {
  using enum TypeKind;
  AddFields(registry);
  for (const auto& [name, sign] : {std::pair("DateAdd", 1), std::pair("DateSub", -1)}) {
    registry.Add(name, {kDate, kByte}, ShiftDays<int8_t>(sign));
    registry.Add(name, {kDate, kShort}, ShiftDays<int16_t>(sign));
    registry.Add(name, {kDate, kInt}, ShiftDays<int32_t>(sign));
  }
  registry.Add("DateDiff", {kDate, kDate}, ShiftDays<int32_t>(-1));

  const Kernel add_months = RowKernel<int32_t, int32_t, int32_t>(
      [](int32_t date, int32_t months) { return IfFits<int32_t>(AddMonths(date, months)); });
  AddTyped(registry, "AddMonths", {kDate, kInt}, Raises::kInAnyMode, add_months);
  AddTyped(registry, "DateAddYMInterval", {kDate, kYearMonthInterval}, Raises::kInAnyMode, add_months);

  registry.Add("LastDay", {kDate}, DateField([](int32_t date) { return LastDayOfMonth(date); }));
  registry.Add("NextDay", ResolveNextDay);
  registry.Add("MakeDate", ResolveMakeDate);
  registry.Add("UnixDate", {kDate}, Reinterpret);
  registry.Add("DateFromUnixDate", {kInt}, Reinterpret);
}

}  // namespace stoker
