package org.apache.spark.sql.execution.python.stoker

import scala.collection.mutable

import org.apache.spark.api.python.ChainedPythonFunctions
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.python.{ArrowEvalPythonExec, PandasGroupUtils}
import org.apache.spark.sql.execution.stoker.substrait.{Shape, Types}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{StructField, StructType}

/** Some functions that are applied one after another, and their arguments as positions and perhaps names. */
final case class PythonChain(functions: ChainedPythonFunctions, id: Long, arguments: Seq[(Int, Option[String])])

/**
 * What a worker is told. With `sendsStruct` the columns of `schema` go as the fields of one column, and with
 * `returnsStruct` the `returned` ones come back so.
 */
final case class PythonRequest(
    chains: Seq[PythonChain],
    evalType: Int,
    schema: StructType,
    returned: StructType,
    isGrouped: Boolean,
    sendsStruct: Boolean,
    returnsStruct: Boolean) {
  def sentSchema: StructType = if (sendsStruct) new StructType().add("struct", schema) else schema
}

/**
 * One of Spark's operators that exchange Arrow batches with Python. Its output is `results`, which are of the `kept`
 * and the `returned` columns. What is kept is the input or, if there are keys, those of each group.
 */
final case class PythonCall(
    request: PythonRequest,
    sent: Seq[Expression],
    keys: Option[Seq[Expression]],
    kept: Option[Seq[Attribute]],
    returned: Seq[Attribute],
    results: Seq[NamedExpression]) {

  def obstacle(conf: SQLConf): Option[String] =
    if (conf.arrowUseLargeVarTypes) Some(s"${SQLConf.ARROW_EXECUTION_USE_LARGE_VAR_TYPES.key} is set")
    else {
      (sent ++ returned)
        .find(value => !Types.isComparable(value.dataType))
        .map(value => s"only Spark can put values of ${value.dataType.simpleString} into Arrow, which $value has")
    }
}

/** The operators go by name, since their classes differ between Spark's versions. */
object PythonCall {
  private val Maps = Set("MapInPandas", "MapInArrow", "PythonMapInArrow")
  private val GroupedMaps = Set("FlatMapGroupsInPandas", "FlatMapGroupsInArrow")
  private val Aggregates = Set("AggregateInPandas", "ArrowAggregatePython")

  val Operators: Set[String] = Maps ++ GroupedMaps ++ Aggregates + "ArrowEvalPython"

  def unapply(plan: SparkPlan): Option[PythonCall] = Some(plan).filter(plan => Operators(plan.nodeName)).flatMap { _ =>
    val fields = Shape.fieldsOf(plan)
    def field[T](name: String) = fields(name).asInstanceOf[T]
    plan match {
      case scalar: ArrowEvalPythonExec => Some(ofScalars(scalar))
      case _ if Maps(plan.nodeName) =>
        val isScheduledAsUsual = fields("isBarrier") == false && fields.get("profile").forall(_ == None)
        Some(ofMap(plan, field[PythonUDF]("func"))).filter(_ => isScheduledAsUsual)
      case _ if GroupedMaps(plan.nodeName) =>
        Some(ofGroupedMap(plan, field[PythonUDF]("func"), field[Seq[Attribute]]("groupingAttributes")))
      case _ =>
        val keys = field[Seq[NamedExpression]]("groupingExpressions")
        val functions = field[Seq[AggregateExpression]]("aggExpressions")
        Some(ofAggregates(functions, keys, field[Seq[NamedExpression]]("resultExpressions")))
          .filterNot(_ => keys.exists(_.metadata.contains(SessionWindow.marker)))
    }
  }

  private def ofScalars(plan: ArrowEvalPythonExec): PythonCall = {
    val (chains, sent) = chainsOf(plan.udfs)
    val request = PythonRequest(chains, plan.evalType, numbered(sent), structOf(plan.resultAttrs), false, false, false)
    PythonCall(request, sent, None, Some(plan.child.output), plan.resultAttrs, plan.output)
  }

  private def ofAggregates(
      aggregates: Seq[AggregateExpression],
      keys: Seq[NamedExpression],
      results: Seq[NamedExpression]): PythonCall = {
    val udfs = aggregates.map(_.aggregateFunction.asInstanceOf[PythonUDAF])
    val (chains, sent) = chainsOf(udfs)
    val returned = aggregates.map(_.resultAttribute)
    val request = PythonRequest(chains, udfs.head.evalType, numbered(sent), structOf(returned), true, false, false)
    PythonCall(request, sent, Some(keys), Some(keys.map(_.toAttribute)), returned, results)
  }

  private def ofMap(plan: SparkPlan, udf: PythonUDF): PythonCall = {
    val sent = plan.children.head.output
    val request = PythonRequest(alone(udf, Seq(0)), udf.evalType, structOf(sent), plan.schema, false, true, true)
    PythonCall(request, sent, None, None, plan.output, plan.output)
  }

  private def ofGroupedMap(plan: SparkPlan, udf: PythonUDF, keys: Seq[Attribute]): PythonCall = {
    val (sent, offsets) = PandasGroupUtils.resolveArgOffsets(plan.children.head.output, keys)
    val sendsStruct = plan.nodeName.endsWith("Arrow")
    val request =
      PythonRequest(alone(udf, offsets.toSeq), udf.evalType, structOf(sent), plan.schema, true, sendsStruct, true)
    PythonCall(request, sent, Some(keys), None, plan.output, plan.output)
  }

  private def alone(udf: PythonUDF, offsets: Seq[Int]): Seq[PythonChain] =
    Seq(PythonChain(ChainedPythonFunctions(Seq(udf.func)), udf.resultId.id, offsets.toList.map(_ -> None)))

  /** With the distinct arguments of them all. */
  private def chainsOf(udfs: Seq[PythonFuncExpression]): (Seq[PythonChain], Seq[Expression]) = {
    val sent = mutable.ArrayBuffer.empty[Expression]
    def positionOf(value: Expression) = {
      if (!sent.exists(_.semanticEquals(value))) sent += value
      sent.lastIndexWhere(other => (other eq value) || other.semanticEquals(value))
    }
    def innermostFirst(udf: PythonFuncExpression): List[PythonFuncExpression] = udf.children match {
      case Seq(inner: PythonFuncExpression) => innermostFirst(inner) :+ udf
      case _ => List(udf)
    }
    val chains = udfs.toList.map(innermostFirst).map { chain =>
      val arguments = chain.head.children.toList.map {
        case NamedArgumentExpression(name, value) => (positionOf(value), Some(name))
        case value => (positionOf(value), None)
      }
      PythonChain(ChainedPythonFunctions(chain.map(_.func)), chain.last.resultId.id, arguments)
    }
    (chains, sent.toList)
  }

  private def numbered(values: Seq[Expression]): StructType =
    StructType(values.zipWithIndex.map { case (value, index) => StructField(s"_$index", value.dataType) })

  private def structOf(columns: Seq[Attribute]): StructType =
    StructType(columns.map(column => StructField(column.name, column.dataType, column.nullable, column.metadata)))
}
