#include "functions/builtins.h"
#include "plan/expression_reader.h"
#include "plan/plan.h"
#include "plan/values.h"

namespace stoker {
namespace {

// For the literals of one call, which the driver already holds.
class PlanningMemory final : public MemoryHost {
 public:
  int64_t Acquire(int64_t bytes) override { return bytes; }
  void Release(int64_t /*bytes*/) noexcept override {}
  int64_t MaxOverdraft() const override { return 0; }
};

}  // namespace

Support QueryFunction(std::string_view query) {
  upb::Arena arena;
  const stoker_FunctionQuery* message = Parse(stoker_FunctionQuery_parse_ex, query, arena);
  const substrait_Expression_ScalarFunction* call = stoker_FunctionQuery_call(message);
  const std::string_view name = View(stoker_FunctionQuery_name(message));

  PlanningMemory memory;
  MemoryBudget budget(memory);
  MemoryPool pool(budget, "Planning");
  const PlanScope no_functions;
  ExpressionReader reader(pool, no_functions, ReadSchema(stoker_FunctionQuery_input(message)));
  const Signature signature = MakeSignature(
      reader.ReadArguments(Items(substrait_Expression_ScalarFunction_arguments, call)),
      substrait_Expression_ScalarFunction_output_type(call), Items(substrait_Expression_ScalarFunction_options, call));
  if (stoker_FunctionQuery_is_aggregate(message)) {
    return BuiltinFunctions().ResolveAggregate(name, signature) ? Support::kCanFail : Support::kNone;
  }
  const std::optional<Function> function = BuiltinFunctions().Resolve(name, signature);
  if (!function) return Support::kNone;
  return function->can_fail || function->is_volatile ? Support::kCanFail : Support::kCannotFail;
}

}  // namespace stoker
