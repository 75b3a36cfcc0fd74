#pragma once

#include "plan/expression_reader.h"
#include "plan/plan.h"

namespace stoker {

struct JoinSpec;

// A pipeline under construction, and the types of its output.
struct Stream {
  Pipeline operators;
  Schema types;
};

// Turns relations into operators. A join's build side becomes a pipeline of the task as soon as it is read.
class RelationReader {
 public:
  RelationReader(Task& task, const TaskParameters& parameters, PlanScope plan, upb::Arena& arena)
      : task_(task), parameters_(parameters), plan_(std::move(plan)), arena_(arena) {}

  // `parent_node` is the plan node that a relation with no number of its own counts toward.
  Stream Read(const substrait_Rel* relation, int32_t parent_node);

 private:
  template <typename Relation>
  Stream ReadWith(Stream (RelationReader::*read)(const Relation*, int32_t), const Relation* relation,
                  const substrait_RelCommon* common, int32_t parent_node);

  Stream ReadInput(const substrait_ReadRel* read, int32_t node);
  Stream ReadFilter(const substrait_FilterRel* filter, int32_t node);
  Stream ReadProject(const substrait_ProjectRel* project, int32_t node);
  Stream ReadAggregate(const substrait_AggregateRel* aggregate, int32_t node);
  Stream ReadSort(const substrait_SortRel* sort, int32_t node);
  Stream ReadFetch(const substrait_FetchRel* fetch, int32_t node);
  Stream ReadJoin(const substrait_HashJoinRel* join, int32_t node);
  Stream ReadUnion(const substrait_SetRel* set, int32_t node);
  Stream ReadExtension(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadShuffleWrite(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadWriteFiles(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadJoinFilter(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadWindow(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadGroupLimit(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadExpand(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadMergeRows(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadGenerate(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadMarkEnd(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadEncodeBlocks(const substrait_ExtensionSingleRel* extension, int32_t node);
  Stream ReadEncodeArrow(const substrait_ExtensionSingleRel* extension, int32_t node);

  std::unique_ptr<Operator> MakeJoin(OperatorContext& context, JoinSpec spec, const stoker_JoinOptions* options,
                                     Pipeline build);

  // For an input whose partitions are numbered otherwise than those of the relation above it.
  Stream ReadPartition(const substrait_Rel* relation, int32_t partition, int32_t parent_node);

  Stream ReadTopRows(const substrait_SortRel* sort, std::optional<int32_t> limit, int32_t node);

  // Keeps the given columns, in that order.
  void Rearrange(Stream& stream, std::span<const int32_t> columns, int32_t node);

  template <typename Message>
  const Message* Enhancement(Message* (*parser)(const char*, size_t, const upb_ExtensionRegistry*, int, upb_Arena*),
                             const substrait_extensions_AdvancedExtension* extension) {
    return Unpack(
        parser, extension == nullptr ? nullptr : substrait_extensions_AdvancedExtension_enhancement(extension), arena_);
  }

  Task& task_;
  const TaskParameters& parameters_;
  PlanScope plan_;
  upb::Arena& arena_;
};

}  // namespace stoker
