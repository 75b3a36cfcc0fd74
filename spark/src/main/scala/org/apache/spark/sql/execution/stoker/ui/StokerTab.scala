package org.apache.spark.sql.execution.stoker.ui

import scala.xml.Node

import org.apache.spark.scheduler.{SparkListener, SparkListenerJobStart}
import org.apache.spark.sql.execution.stoker.{SparkRelease, SparkShim}
import org.apache.spark.status.{AppHistoryServerPlugin, ElementTrackingStore, KVUtils}
import org.apache.spark.ui.{SparkUI, SparkUITab, UIUtils, WebUIPage}
import org.apache.spark.util.Utils.bytesToString
import org.apache.spark.{SparkConf, SparkContext}

private final class StokerTab(ui: SparkUI) extends SparkUITab(ui, "stoker") {
  attachPage(new QueriesPage(this))
  ui.attachTab(this)

  def queries: Seq[QuerySummary] =
    KVUtils.viewToSeq(ui.store.store.view(classOf[QuerySummary]).reverse(), Int.MaxValue)(_ => true)
}

object StokerTab {
  def attach(context: SparkContext): Unit = for (ui <- context.ui) {
    val store = context.statusStore.store.asInstanceOf[ElementTrackingStore]
    context.listenerBus.addToStatusQueue(new QueryListener(context.conf, store))
    if (SparkRelease.isFrom35) new StokerTab(ui) else context.addSparkListener(new AttachingAtFirstJob(ui))
  }

  /** Earlier releases attach again what a plugin has attached while they start, which Jetty refuses. */
  private final class AttachingAtFirstJob(ui: SparkUI) extends SparkListener {
    private lazy val tab = new StokerTab(ui)
    override def onJobStart(start: SparkListenerJobStart): Unit = tab
  }
}

/** A history server finds it in META-INF/services. */
class StokerHistoryPlugin extends AppHistoryServerPlugin {
  override def createListeners(conf: SparkConf, store: ElementTrackingStore): Seq[SparkListener] =
    Seq(new QueryListener(conf, store))

  override def setupUI(ui: SparkUI): Unit = if (ui.store.store.count(classOf[QuerySummary]) > 0) new StokerTab(ui)
}

private final class QueriesPage(tab: StokerTab) extends WebUIPage("") {
  private val LongestDescription = 200
  private val QueryColumns = Seq("ID", "Query", "Native operators", "Task time", "Rows left to Spark") ++
    Seq("Spilled to heap", "Spilled to disk", "Peak memory of a task", "Left to Spark")

  override def render(request: SparkShim.HttpRequest): Seq[Node] = {
    val queries = tab.queries
    val base = UIUtils.prependBaseUri(request, tab.basePath)
    val content =
      if (queries.isEmpty) <p>No query has run with Stoker yet.</p>
      else
        summary(queries) ++ fallbacks(queries) ++ <h4>Queries</h4> ++
          UIUtils.listingTable(QueryColumns, row(base), queries, id = Some("stoker-queries"))
    UIUtils.headerSparkPage(request, "Stoker", content, tab)
  }

  private def summary(queries: Seq[QuerySummary]) = {
    val facts = Seq(
      "Native operators" -> share(queries.map(_.nativeOperators).sum, queries.map(_.operators).sum),
      "Wholly native queries" -> share(queries.count(_.fallbacks.isEmpty), queries.size),
      "Spilled to heap" -> bytesToString(queries.map(_.heapSpillBytes).sum),
      "Spilled to disk" -> bytesToString(queries.map(_.diskSpillBytes).sum),
      "Peak memory of a task" -> bytesToString(queries.map(_.peakTaskBytes).max)
    )
    val items = facts.map { case (name, value) => <li><strong>{name}:</strong> {value}</li> }
    <ul class="list-unstyled" id="stoker-summary">{items}</ul>
  }

  private def fallbacks(queries: Seq[QuerySummary]): Seq[Node] = {
    val byReason = queries.flatMap(query => query.fallbacks.distinct.map(_ -> query)).groupBy(_._1).toSeq
    val rows = byReason.map { case (reason, uses) => (reason, uses.size, uses.map(_._2.taskMilliseconds).sum) }
    def row(fallback: (String, Int, Long)) = <tr><td>{fallback._1}</td><td>{fallback._2}</td>{time(fallback._3)}</tr>
    val columns = Seq("Operator and reason", "Queries", "Task time of those queries")
    if (rows.isEmpty) Nil
    else <h4>Left to Spark</h4> ++ UIUtils.listingTable(columns, row, rows.sortBy(-_._3), id = Some("stoker-fallbacks"))
  }

  private def row(base: String)(query: QuerySummary) =
    <tr>
      <td><a href={s"$base/SQL/execution/?id=${query.executionId}"}>{query.executionId}</a></td>
      <td>{query.description.take(LongestDescription)}</td>
      <td>{share(query.nativeOperators, query.operators)}</td>
      {time(query.taskMilliseconds)}
      <td>{query.rowsLeftToSpark}</td>
      {Seq(query.heapSpillBytes, query.diskSpillBytes, query.peakTaskBytes).map(size)}
      <td>{query.fallbacks.distinct.map(reason => <div>{reason}</div>)}</td>
    </tr>

  private def share(part: Int, whole: Int) = s"${100L * part / whole}% ($part of $whole)"
  private def time(milliseconds: Long) = sorted(milliseconds, UIUtils.formatDuration(milliseconds))
  private def size(bytes: Long) = sorted(bytes, bytesToString(bytes))
  private def sorted(key: Long, text: String) = <td sorttable_customkey={key.toString}>{text}</td>
}
