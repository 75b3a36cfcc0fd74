package org.apache.spark.sql.execution.stoker.runtime

import java.io.{ObjectInputStream, ObjectOutputStream}
import java.nio.ByteBuffer

import org.apache.spark.SparkEnv
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.catalyst.trees.CurrentOrigin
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
    val replayFolder: Option[String],
    @transient private val expressions: Array[HostExpression])
    extends Serializable {

  // Most tasks need none of them, and deserializing them is a good part of a short task's time.
  private val serializedExpressions: Array[Byte] = {
    val buffer = SparkEnv.get.closureSerializer.newInstance().serialize(expressions.map(new WithOrigin(_)))
    JavaUtils.bufferToArray(buffer)
  }

  def hostExpressions(): Array[HostExpression] =
    SparkEnv.get.closureSerializer
      .newInstance()
      .deserialize[Array[WithOrigin]](ByteBuffer.wrap(serializedExpressions), Utils.getContextOrSparkClassLoader)
      .map(_.hosted)
}

/** An expression loses its place in the query when it is serialized, and some name that place in their errors. */
private final class WithOrigin(@transient var hosted: HostExpression) extends Serializable {
  private val origin = hosted.expression.origin

  private def writeObject(out: ObjectOutputStream): Unit = {
    out.defaultWriteObject()
    out.writeObject(hosted)
  }

  private def readObject(in: ObjectInputStream): Unit = {
    in.defaultReadObject()
    hosted = CurrentOrigin.withOrigin(origin)(in.readObject().asInstanceOf[HostExpression])
  }
}
