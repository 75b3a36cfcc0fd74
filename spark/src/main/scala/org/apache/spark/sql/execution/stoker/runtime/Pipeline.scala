package org.apache.spark.sql.execution.stoker.runtime

import java.nio.ByteBuffer

import org.apache.spark.SparkEnv
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.util.Utils

/** What one of the engine's inputs reads. */
sealed trait PipelineInput extends Serializable

object PipelineInput {

  /** The task's partition of one of the pipeline's parent RDDs, whose only element is the source. */
  final case class Parent(index: Int) extends PipelineInput

  final case class Blocks(blocks: Broadcast[Array[Array[Byte]]]) extends PipelineInput
}

/** How to make the table of a broadcast join. Joins with an equal `identity` share it. */
final class TableRecipe(val identity: (Long, String), val rows: Pipeline, val keyColumns: Array[Long])
    extends Serializable

/** A native plan, with all that its tasks have in common. It travels once a stage. */
final class Pipeline(
    val plan: Array[Byte],
    val outputFields: Int,
    val inputs: Array[PipelineInput],
    val tables: Array[TableRecipe],
    val nodes: Array[NodeMetrics],
    val memoryLimit: Long,
    @transient private val expressions: Array[HostExpression])
    extends Serializable {

  // Most tasks need none of them, and deserializing them is a good part of a short task's time.
  private val serializedExpressions: Array[Byte] = {
    val buffer = SparkEnv.get.closureSerializer.newInstance().serialize(expressions)
    JavaUtils.bufferToArray(buffer)
  }

  def hostExpressions(): Array[HostExpression] =
    SparkEnv.get.closureSerializer
      .newInstance()
      .deserialize[Array[HostExpression]](ByteBuffer.wrap(serializedExpressions), Utils.getContextOrSparkClassLoader)
}
