#include "functions/column_builder.h"

#include "core/copy.h"
#include "core/nested.h"

namespace stoker {

ColumnBuilder::ColumnBuilder(MemoryPool& pool, Type type)
    : pool_(pool),
      type_(type),
      values_(pool),
      nulls_(pool),
      offsets_(pool, 1, 0),
      arena_(std::make_shared<StringArena>(pool)) {
  if (!type.is_nested()) return;
  children_.reserve(type.children().size());
  for (const Type child : type.children()) children_.emplace_back(pool, child);
}

// The low bytes come first, and a buffer's padding takes the others.
void ColumnBuilder::AppendInteger(Int128 value) {
  Store(values_.Extend(WidthOf(type_.widest_storage())), value);
  nulls_.PushBack(0);
}

void ColumnBuilder::AppendNull() {
  if (type_.kind == TypeKind::kStruct) {
    for (ColumnBuilder& field : children_) field.AppendNull();
  }
  if (type_.is_nested()) {
    AppendNested();
  } else {
    AppendInteger(0);
  }
  nulls_[size() - 1] = 1;
}

void ColumnBuilder::AppendNested() {
  if (type_.kind != TypeKind::kStruct) offsets_.PushBack(children_[0].size());
  nulls_.PushBack(0);
}

VectorPtr ColumnBuilder::Finish() {
  const MutableVectorPtr vector = FinishValues();
  if (std::ranges::find(nulls_, 1) != nulls_.end()) std::ranges::copy(nulls_, vector->MutableNulls(pool_));
  return NarrowIfPossible(pool_, vector);
}

MutableVectorPtr ColumnBuilder::FinishValues() {
  Batch members{{}, size()};
  for (ColumnBuilder& child : children_) members.columns.push_back(child.Finish());
  switch (type_.kind) {
    case TypeKind::kArray:
      return PackArray(pool_, type_, offsets_.span(), members.columns[0]);
    case TypeKind::kMap:
      return PackMap(pool_, type_, offsets_.span(), members.columns[0], members.columns[1]);
    case TypeKind::kStruct:
      return PackStruct(pool_, type_, members);
    default:
      MutableVectorPtr vector = Vector::Flat(pool_, type_, size(), type_.widest_storage());
      std::ranges::copy(values_, vector->mutable_values<uint8_t>());
      if (vector->storage() == Storage::kString) vector->Retain(arena_);
      return vector;
  }
}

}  // namespace stoker
