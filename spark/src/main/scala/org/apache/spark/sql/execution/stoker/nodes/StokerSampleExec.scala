package org.apache.spark.sql.execution.stoker.nodes

import java.util.Random

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.execution.stoker.SparkShim
import org.apache.spark.sql.execution.stoker.runtime.NodeMetrics.{HostRows, Rows, Time}
import org.apache.spark.sql.execution.stoker.substrait.{Messages, Relation}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.apache.spark.sql.types.{DataType, LongType}
import org.apache.spark.util.random.PoissonSampler
import org.stoker.proto.Generate

case class StokerSampleExec(lower: Double, upper: Double, withReplacement: Boolean, seed: Long, child: SparkPlan)
    extends StokerOperator
    with UnaryExecNode {
  // Without replacement, Spark's sampler draws the numbers that `rand` does.
  private def draw: Expression = if (withReplacement) PoissonDraw(upper - lower, seed) else new Rand(Literal(seed))

  override protected def sparkEquivalent: SparkPlan = SparkShim.sampleOf(lower, upper, withReplacement, seed, child)
  override protected def details: Seq[Any] = Seq(lower, upper, draw)
  override protected def metricKeys: Seq[String] = Seq(Rows, Time, HostRows)
  override protected def withNewChildInternal(newChild: SparkPlan): SparkPlan = copy(child = newChild)

  override protected def write(builder: PipelineBuilder): Relation = {
    val (drawn, _) = builder.withKeys(builder.add(child), Seq(draw))
    if (withReplacement) {
      Relation(Messages.extension(drawn.rel, Generate.getDefaultInstance), output)
    } else {
      val number = drawn.output.last
      val within = Seq(GreaterThanOrEqual(number, Literal(lower)), LessThan(number, Literal(upper)))
      builder.withoutKeys(builder.filter(drawn, within), output)
    }
  }
}

/** How often a row is in a sample with replacement. */
private final case class PoissonDraw(fraction: Double, seed: Long)
    extends LeafExpression
    with Nondeterministic
    with CodegenFallback {
  @transient private lazy val sampler = new PoissonSampler[InternalRow](fraction, useGapSamplingIfPossible = false)

  override def dataType: DataType = LongType
  override def nullable: Boolean = false
  override protected def evalInternal(input: InternalRow): Any = sampler.sample().toLong

  override protected def initializeInternal(partitionIndex: Int): Unit = {
    val seeds = new Random(seed)
    for (_ <- 0 until partitionIndex) seeds.nextLong()
    sampler.setSeed(seeds.nextLong())
  }
}
