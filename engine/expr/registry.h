#pragma once

#include <optional>

#include "expr/accumulator.h"
#include "expr/row_function.h"

namespace stoker {

// The native functions, under the class names of Spark's expressions.
// The planner asks it what it can do, so that nothing in the plugin lists the functions again.
class FunctionRegistry {
 public:
  // Empty for a signature that it does not cover. What it accepts with an argument that is not a literal, it must
  // accept with a literal too: the value of a subquery is known only when the query runs.
  using Resolver = std::function<std::optional<Function>(const Signature&)>;
  using AggregateResolver = std::function<std::optional<AggregateFunction>(const Signature&)>;

  void Add(const std::string& name, Resolver resolver) { scalars_.emplace(name, std::move(resolver)); }

  // A function with one list of argument types, for which Spark raises no error.
  void Add(const std::string& name, const std::vector<TypeKind>& arguments, const Kernel& kernel);

  void AddAggregate(const std::string& name, AggregateResolver resolver) {
    aggregates_.emplace(name, std::move(resolver));
  }

  std::optional<Function> Resolve(std::string_view name, const Signature& signature) const;
  std::optional<AggregateFunction> ResolveAggregate(std::string_view name, const Signature& signature) const;

 private:
  std::multimap<std::string, Resolver, std::less<>> scalars_;
  std::map<std::string, AggregateResolver, std::less<>> aggregates_;
};

}  // namespace stoker
