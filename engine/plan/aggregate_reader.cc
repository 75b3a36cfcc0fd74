#include "plan/aggregate_reader.h"

#include "expr/call.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

HostCall CallOnHost(ExpressionContext& context, int32_t expression) {
  return [&context, expression](Type result, const Batch& arguments) {
    Expressions columns;
    for (int32_t i = 0; i < std::ssize(arguments.columns); ++i) {
      columns.push_back(MakeColumn(arguments.columns[i]->type(), i));
    }
    Evaluation evaluation(context, arguments);
    VectorPtr values = MakeHostCall(result, std::move(columns), expression)->EvaluateAll(evaluation);
    evaluation.ThrowIfFailed();
    return values;
  };
}

}  // namespace

AggregateFunction ReadAggregateFunction(const PlanScope& plan, const substrait_AggregateFunction* call,
                                        const Expressions& arguments, ExpressionContext& context) {
  const std::string_view name = plan.function_names.at(substrait_AggregateFunction_function_reference(call));
  const Signature signature = MakeSignature(arguments, substrait_AggregateFunction_output_type(call),
                                            Items(substrait_AggregateFunction_options, call));
  std::optional<AggregateFunction> function = BuiltinFunctions().ResolveAggregate(name, signature);
  if (!function) throw InternalError("the engine has no aggregate " + std::string(name));
  const std::string host(signature.Option("host"));
  if (!host.empty()) function->host = CallOnHost(context, std::stoi(host));
  return *std::move(function);
}

}  // namespace stoker
