#include "expr/call.h"
#include "functions/builtins.h"
#include "ops/hash_aggregate.h"
#include "plan/relation_reader.h"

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

AggregateFunction Resolve(std::string_view name, const Signature& signature, ExpressionContext& context) {
  std::optional<AggregateFunction> function = BuiltinFunctions().ResolveAggregate(name, signature);
  if (!function) throw InternalError("the engine has no aggregate " + std::string(name));
  const std::string host(signature.Option("host"));
  if (!host.empty()) function->host = CallOnHost(context, std::stoi(host));
  return *std::move(function);
}

}  // namespace

Stream RelationReader::ReadAggregate(const substrait_AggregateRel* aggregate, int32_t node) {
  Stream stream = Read(substrait_AggregateRel_input(aggregate), node);
  OperatorContext& context = task_.NewContext("StokerHashAggregate", node);
  ExpressionReader reader(context.pool, plan_, stream.types);

  AggregateSpec spec;
  spec.is_partial = stoker_AggregateOptions_partial(
      Enhancement(stoker_AggregateOptions_parse_ex, substrait_AggregateRel_advanced_extension(aggregate)));
  for (const auto* key : Items(substrait_AggregateRel_grouping_expressions, aggregate))
    spec.keys.push_back(reader.Read(key));
  for (const auto* measure : Items(substrait_AggregateRel_measures, aggregate)) {
    const substrait_AggregateFunction* call = substrait_AggregateRel_Measure_measure(measure);
    AggregateInput& input = spec.inputs.emplace_back();
    input.arguments = reader.ReadArguments(Items(substrait_AggregateFunction_arguments, call));
    input.merges = substrait_AggregateFunction_phase(call) == substrait_AGGREGATION_PHASE_INTERMEDIATE_TO_INTERMEDIATE;
    if (const auto* filter = substrait_AggregateRel_Measure_filter(measure)) input.filter = reader.Read(filter);

    const std::string_view name = plan_.function_names.at(substrait_AggregateFunction_function_reference(call));
    const Signature signature = MakeSignature(input.arguments, substrait_AggregateFunction_output_type(call),
                                              Items(substrait_AggregateFunction_options, call));
    spec.functions.push_back(Resolve(name, signature, context.expressions));
  }
  auto op = std::make_unique<HashAggregate>(context, std::move(spec));
  stream.types = op->output_types();
  stream.operators.push_back(std::move(op));
  return stream;
}

}  // namespace stoker
