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
  private var projection = compile(hosted.expression)
  private var hasRaised = false

  /** Stops at an error, and when the results are as large as a chunk should be. */
  def evaluate(argumentRows: ByteBuffer): Chunk = {
    // The engine may go on after an error, which can leave half a result in an expression's builder.
    if (hasRaised) projection = compile(hosted.expression.clone())
    hasRaised = false
    arguments.load(argumentRows)
    try {
      while (arguments.hasNext && !results.isFull) results.append(projection(arguments.next()))
      results.take()
    } catch {
      case NonFatal(error) =>
        hasRaised = true
        results.take(error)
    }
  }

  private def compile(expression: Expression): UnsafeProjection = {
    val compiled = UnsafeProjection.create(Seq(expression))
    compiled.initialize(partitionIndex)
    compiled
  }
}
