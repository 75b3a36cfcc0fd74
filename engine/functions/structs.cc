#include "expr/elements.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

int32_t OrdinalOf(const Signature& signature) { return std::stoi(std::string(signature.Option("ordinal"))); }

// The arguments are the values, without their names.
VectorPtr Create(Invocation& call) {
  return PackStruct(call.pool, call.result, {{call.arguments.begin(), call.arguments.end()}, call.rows});
}

std::optional<Function> ResolveField(const Signature& signature) {
  if (!signature.Takes({TypeKind::kStruct})) return std::nullopt;
  return Function{
      [field = OrdinalOf(signature)](Invocation& call) { return UnpackField(call.pool, call.arguments[0], field); }};
}

std::optional<Function> ResolveFieldOfEach(const Signature& signature) {
  if (!signature.Takes({TypeKind::kArray})) return std::nullopt;
  return Function{[field = OrdinalOf(signature)](Invocation& call) {
    const Elements structs = UnpackArray(call.pool, call.arguments[0]);
    const VectorPtr values = UnpackField(call.pool, structs.values, field);
    return WithNullsOf(call.pool, call.arguments, PackArray(call.pool, call.result, structs.offsets.span(), values));
  }};
}

}  // namespace

void AddStructs(FunctionRegistry& registry) {
  registry.Add("CreateNamedStruct",
               [](const Signature&) { return Function{.kernel = Create, .order = ArgumentOrder::kAll}; });
  registry.Add("GetArrayStructFields", ResolveFieldOfEach);
  registry.Add("GetStructField", ResolveField);
}

}  // namespace stoker
