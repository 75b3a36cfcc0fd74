#include "expr/registry.h"

namespace stoker {

void FunctionRegistry::Add(const std::string& name, const std::vector<TypeKind>& arguments, const Kernel& kernel) {
  Add(name, [=](const Signature& signature) -> std::optional<Function> {
    if (!std::ranges::equal(signature.arguments, arguments, {}, &Type::kind)) return std::nullopt;
    return Function{kernel};
  });
}

std::optional<Function> FunctionRegistry::Resolve(std::string_view name, const Signature& signature) const {
  for (auto [entry, end] = scalars_.equal_range(name); entry != end; ++entry) {
    if (std::optional<Function> function = entry->second(signature)) return function;
  }
  return std::nullopt;
}

std::optional<AggregateFunction> FunctionRegistry::ResolveAggregate(std::string_view name,
                                                                    const Signature& signature) const {
  const auto entry = aggregates_.find(name);
  return entry == aggregates_.end() ? std::nullopt : entry->second(signature);
}

}  // namespace stoker
