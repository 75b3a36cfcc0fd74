#include "plan/plan.h"

#include "plan/relation_reader.h"

namespace stoker {

Schema BuildTask(std::string_view plan, const TaskParameters& parameters, Task& task) {
  upb::Arena arena;
  const substrait_Plan* message = Parse(substrait_Plan_parse_ex, plan, arena);
  PlanScope scope{{}, parameters.partition};
  for (const auto* declaration : Items(substrait_Plan_extensions, message)) {
    const auto* function = substrait_extensions_SimpleExtensionDeclaration_extension_function(declaration);
    scope.function_names.emplace(
        substrait_extensions_SimpleExtensionDeclaration_ExtensionFunction_function_anchor(function),
        View(substrait_extensions_SimpleExtensionDeclaration_ExtensionFunction_name(function)));
  }
  const auto relations = Items(substrait_Plan_relations, message);
  Check(relations.size() == 1, "a plan has one relation");
  Stream stream =
      RelationReader(task, parameters, std::move(scope), arena).Read(substrait_PlanRel_rel(relations[0]), 0);
  task.AddPipeline(std::move(stream.operators));
  return stream.types;
}

}  // namespace stoker
