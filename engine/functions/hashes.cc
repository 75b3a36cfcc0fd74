#include "functions/builtins.h"
#include "hash/spark_hash.h"

namespace stoker {
namespace {

template <typename Hash>
FunctionRegistry::Resolver HashFunction(void (*update)(MemoryPool&, const VectorPtr&, Hash*)) {
  return [=](const Signature& signature) {
    const auto seed = static_cast<Hash>(std::stoll(std::string(signature.Option("seed"))));
    const auto kernel = [=](Invocation& call) -> VectorPtr {
      const MutableVectorPtr result = Vector::Flat(call.pool, call.result, call.rows);
      std::fill_n(result->mutable_values<Hash>(), call.rows, seed);
      for (const VectorPtr& argument : call.arguments) update(call.pool, argument, result->mutable_values<Hash>());
      return result;
    };
    return Function{.kernel = kernel, .order = ArgumentOrder::kAll};
  };
}

}  // namespace

void AddHashes(FunctionRegistry& registry) {
  registry.Add("Murmur3Hash", HashFunction(UpdateMurmur3));
  registry.Add("XxHash64", HashFunction(UpdateXxHash64));
}

}  // namespace stoker
