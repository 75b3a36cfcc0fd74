#pragma once

#include "ops/operator.h"

// Sources that read one of the host's inputs. Each opens it when it is first pulled.

namespace stoker {

// Runs of Spark rows.
std::unique_ptr<Operator> MakeRowSource(OperatorContext& context, Schema schema, int32_t input);

// Blocks from a shuffle or a broadcast.
std::unique_ptr<Operator> MakeBlockSource(OperatorContext& context, Schema schema, int32_t input);

// Evenly spaced longs. The input is one Spark row of three: the first, the step and how many.
std::unique_ptr<Operator> MakeRangeSource(OperatorContext& context, int32_t input);

}  // namespace stoker
