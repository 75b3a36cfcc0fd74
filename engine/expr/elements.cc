#include "expr/elements.h"

#include <numeric>

#include "core/copy.h"

namespace stoker {

void Picks::AddRange(int32_t begin, int32_t end) {
  int32_t* added = elements_.Extend(end - begin);
  std::iota(added, added + (end - begin), begin);
}

void Picks::EndRow() {
  CheckValueSize(elements_.size());
  offsets_.PushBack(static_cast<int32_t>(elements_.size()));
}

VectorPtr Picks::From(const VectorPtr& values) const {
  SelectionBuilder picked(pool_, elements_.size());
  std::ranges::copy(elements_, picked.rows());
  // There may be more elements than a constant vector can have.
  const VectorPtr source = values->is_constant() ? Flatten(pool_, values) : values;
  return GatherOrNull(pool_, source, picked.Finish(static_cast<int32_t>(elements_.size())));
}

MutableVectorPtr Picks::ToArraysByPosition(const VectorPtr& arrays) const {
  const VectorPtr values = ElementsAt(pool_, arrays, OwnersOf(pool_, offsets()), elements_.span());
  return PackArray(pool_, arrays->type(), offsets(), values);
}

bool AnyIsNull(std::span<const VectorPtr> vectors, int32_t row) {
  return std::ranges::any_of(vectors, [=](const VectorPtr& vector) { return vector->IsNull(row); });
}

VectorPtr WithNullsOf(MemoryPool& pool, std::span<const VectorPtr> sources, const MutableVectorPtr& result) {
  for (const VectorPtr& source : sources) CopyNulls(pool, *source, *result);
  return result;
}

Selection OwnersOf(MemoryPool& pool, std::span<const int32_t> offsets) {
  SelectionBuilder owners(pool, offsets.back());
  for (int32_t row = 0; row + 1 < std::ssize(offsets); ++row) {
    std::fill(owners.rows() + offsets[row], owners.rows() + offsets[row + 1], row);
  }
  return owners.Finish(offsets.back());
}

VectorPtr ElementsAt(MemoryPool& pool, const VectorPtr& arrays, const Selection& owners,
                     std::span<const int32_t> positions) {
  const Type type = arrays->type().child(0);
  const Reader<StringView> packed = arrays->reader<StringView>();
  const MutableVectorPtr result = Vector::Flat(pool, type, owners.size(), type.widest_storage());
  VisitStorage(result->storage(), [&]<typename T>() {
    T* values = result->mutable_values<T>();
    for (int32_t i = 0; i < owners.size(); ++i) {
      const StringView& array = packed[owners[i]];
      const bool is_null = positions[i] == kNoElement || ArrayView(array).IsNull(positions[i]);
      values[i] = is_null ? T{} : ArrayView(array).Get<T>(positions[i]);
      if (is_null) result->MutableNulls(pool)[i] = 1;
    }
    if constexpr (kIsString<T>) result->RetainStringsOf(arrays);
  });
  return NarrowIfPossible(pool, result);
}

Elements JoinArrays(MemoryPool& pool, std::span<const VectorPtr> arrays) {
  if (arrays.size() == 1) return UnpackArray(pool, arrays[0]);
  const int32_t rows = arrays[0]->size();
  Array<int32_t> offsets(pool, rows + 1, 0);
  std::vector<Elements> parts;
  int64_t total = 0;
  for (const VectorPtr& array : arrays) {
    const Elements& part = parts.emplace_back(UnpackArray(pool, array));
    total += part.values->size();
    CheckValueSize(total);
    for (int32_t row = 0; row <= rows; ++row) offsets[row] += part.offsets[row];
  }

  const Array<int32_t> next(pool, rows);
  std::copy_n(offsets.data(), rows, next.data());
  const Array<int32_t> positions(pool, total);
  int32_t* position = positions.data();
  std::vector<VectorPtr> values;
  for (const Elements& part : parts) {
    for (int32_t row = 0; row < rows; ++row) {
      for (int32_t i = part.offsets[row]; i < part.offsets[row + 1]; ++i) *position++ = next[row]++;
    }
    values.push_back(part.values);
  }
  return {std::move(offsets), Concatenate(pool, arrays[0]->type().child(0), values, positions.data())};
}

Elements Interleave(MemoryPool& pool, Type element, std::span<const VectorPtr> columns, int32_t rows) {
  const auto width = static_cast<int32_t>(columns.size());
  CheckValueSize(int64_t{rows} * width);
  Array<int32_t> offsets(pool, rows + 1);
  for (int32_t row = 0; row <= rows; ++row) offsets[row] = row * width;
  const Array<int32_t> positions(pool, rows * width);
  for (int32_t column = 0; column < width; ++column) {
    for (int32_t row = 0; row < rows; ++row) positions[column * rows + row] = row * width + column;
  }
  return {std::move(offsets), Concatenate(pool, element, columns, positions.data())};
}

Zipped ZipArrays(MemoryPool& pool, std::span<const VectorPtr> arrays) {
  const int32_t rows = arrays[0]->size();
  Array<int32_t> offsets(pool, rows + 1, 0);
  for (int32_t row = 0; row < rows; ++row) {
    int32_t longest = 0;
    for (const VectorPtr& array : arrays) longest = std::max(longest, SizeOfArray(array->reader<StringView>(), row));
    CheckValueSize(int64_t{offsets[row]} + longest);
    offsets[row + 1] = offsets[row] + longest;
  }

  const Selection owners = OwnersOf(pool, offsets.span());
  const Array<int32_t> positions(pool, owners.size());
  Batch columns{{}, owners.size()};
  for (const VectorPtr& array : arrays) {
    for (int32_t row = 0; row < rows; ++row) {
      const int32_t size = SizeOfArray(array->reader<StringView>(), row);
      for (int32_t i = 0; i < offsets[row + 1] - offsets[row]; ++i) {
        positions[offsets[row] + i] = i < size ? i : kNoElement;
      }
    }
    columns.columns.push_back(ElementsAt(pool, array, owners, positions.span()));
  }
  return {std::move(offsets), std::move(columns)};
}

}  // namespace stoker
