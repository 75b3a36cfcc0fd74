package org.apache.spark.sql.execution.stoker.runtime

import java.nio.ByteBuffer

import scala.util.control.NonFatal

import org.apache.spark.sql.catalyst.expressions.{Expression, UnsafeProjection}
import org.stoker.jni.Chunk

/** An expression that Spark evaluates for the engine, bound to a row of so many arguments. */
final case class HostExpression(expression: Expression, arguments: Int)

final class HostEvaluator(hosted: HostExpression, partitionIndex: Int) {
  private val arguments = new RowReader(hosted.arguments)
  private val results = new RowWriter
  private val projection = UnsafeProjection.create(Seq(hosted.expression))
  projection.initialize(partitionIndex)

  /** Stops at an error, and when the results are as large as a chunk should be. */
  def evaluate(argumentRows: ByteBuffer): Chunk = {
    arguments.load(argumentRows)
    try {
      while (arguments.hasNext && !results.isFull) results.append(projection(arguments.next()))
      results.take()
    } catch {
      case NonFatal(error) => results.take(error)
    }
  }
}
