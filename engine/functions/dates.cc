#include "functions/builtins.h"
#include "text/calendar.h"

namespace stoker {
namespace {

template <typename Field>
Kernel DateField(Field field) {
  return RowKernel<int32_t, int32_t>([=](int32_t date) { return field(ToCivil(date)); });
}

// Days wrap around in every mode.
template <int64_t Sign>
Kernel ShiftDays() {
  return RowKernel<int32_t, int32_t, int32_t>(
      [](int32_t date, int32_t days) { return static_cast<int32_t>(date + Sign * days); });
}

}  // namespace

void AddDates(FunctionRegistry& registry) {
  using enum TypeKind;
  registry.Add("Year", {kDate}, DateField([](CivilDate date) { return date.year; }));
  registry.Add("Quarter", {kDate}, DateField([](CivilDate date) { return (date.month + 2) / 3; }));
  registry.Add("Month", {kDate}, DateField([](CivilDate date) { return date.month; }));
  registry.Add("DayOfMonth", {kDate}, DateField([](CivilDate date) { return date.day; }));
  registry.Add("DateAdd", {kDate, kInt}, ShiftDays<1>());
  registry.Add("DateSub", {kDate, kInt}, ShiftDays<-1>());
  registry.Add("DateDiff", {kDate, kDate}, ShiftDays<-1>());
}

}  // namespace stoker
