package org.apache.spark.sql.execution.python.stoker

import java.io.File

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeRow
import org.apache.spark.sql.execution.python.HybridRowQueue
import org.apache.spark.sql.execution.stoker.shuffle.Block
import org.apache.spark.sql.vectorized.{ArrowColumnVector, ColumnarBatch}
import org.apache.spark.util.Utils
import org.apache.spark.{SparkEnv, TaskContext}

/** Takes the output of the engine's Arrow encoder to Python, and gives the chunks of its Arrow source. */
final class PythonExchange(request: PythonRequest, keeps: Boolean, worker: PythonWorkerShim)
    extends (Iterator[InternalRow] => Iterator[Array[Byte]])
    with Serializable {
  import PythonExchange._

  override def apply(parts: Iterator[InternalRow]): Iterator[Array[Byte]] =
    if (request.isGrouped && !parts.hasNext) Iterator.empty else exchange(parts, TaskContext.get())

  private def exchange(parts: Iterator[InternalRow], context: TaskContext): Iterator[Array[Byte]] = {
    val kept = HybridRowQueue(context.taskMemoryManager(), new File(Utils.getLocalDir(SparkEnv.get.conf)), Fields)
    context.addTaskCompletionListener[Unit](_ => kept.close())
    val messages = parts.flatMap { part =>
      if (part.getByte(1) == KeptBlock) {
        kept.add(part.asInstanceOf[UnsafeRow])
        Iterator.empty
      } else {
        Iterator.single(new ArrowMessage(part.getBinary(0), part.getByte(1) == FirstBatchOfGroup))
      }
    }

    val schema = worker.toArrow(request.returned)
    var rowsWithoutBlock = 0L
    def nextBlock() = {
      val block = kept.remove().getBinary(0)
      rowsWithoutBlock -= Block.rows(block)
      block
    }
    worker.run(request, messages, context).flatMap { batch =>
      if (keeps) rowsWithoutBlock += batch.numRows
      Iterator.single(ArrowMessages.read(columnsOf(batch), batch.numRows, schema)) ++
        Iterator.continually(rowsWithoutBlock > 0).takeWhile(identity).map(_ => nextBlock())
    }
  }

  private def columnsOf(batch: ColumnarBatch) =
    if (request.returnsStruct) request.returned.indices.map(batch.column(0).asInstanceOf[ArrowColumnVector].getChild)
    else request.returned.indices.map(batch.column)
}

object PythonExchange {
  val Fields = 2

  // ArrowPart of engine/ops/arrow_exchange.h.
  private val KeptBlock = 0
  private val FirstBatchOfGroup = 2
}
