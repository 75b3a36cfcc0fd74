package org.apache.spark.sql.execution.stoker.verify

import java.util.concurrent.Semaphore
import java.util.{Collections, Map => JavaMap}

import org.apache.spark.api.plugin.{DriverPlugin, ExecutorPlugin, PluginContext, SparkPlugin}
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.execution.stoker.Settings
import org.apache.spark.sql.execution.stoker.lake.Lake
import org.apache.spark.{SparkContext, TaskContext}

/** Makes an application one run of `stoker verify`, with or without Stoker's own plugin. */
class VerifyPlugin extends SparkPlugin {
  override def driverPlugin(): DriverPlugin = new VerifyDriverPlugin
  override def executorPlugin(): ExecutorPlugin = new VerifyExecutorPlugin
}

class VerifyExtensions extends (SparkSessionExtensions => Unit) {
  override def apply(extensions: SparkSessionExtensions): Unit = for (rehearsal <- Rehearsal.onDriver) {
    // The one part of a session that is built before anything asks for its catalog.
    extensions.injectParser { (session, parser) =>
      rehearsal.catalog.install(session.sharedState)
      parser
    }
    extensions.injectPostHocResolutionRule(_ => rehearsal.chance)
    extensions.injectCheckRule(new Sinks(_, rehearsal))
    if (rehearsal.repartitions) extensions.injectPreCBORule(_ => OtherPartitioning)
  }
}

private class VerifyDriverPlugin extends DriverPlugin {
  private var rehearsal: Rehearsal = _

  override def init(context: SparkContext, plugin: PluginContext): JavaMap[String, String] = {
    rehearsal = Rehearsal.begin(plugin.conf(), context.hadoopConfiguration)
    Lake.configure(plugin.conf(), context.hadoopConfiguration)
    Settings.append(plugin.conf(), "spark.sql.extensions", classOf[VerifyExtensions].getName)
    // Its files would go to the scratch folder.
    plugin.conf().set("spark.eventLog.enabled", "false")
    context.addSparkListener(rehearsal.costs)
    Collections.emptyMap()
  }

  override def receive(action: Any): AnyRef = rehearsal.refuse(s"it calls $action, whose effects cannot be redirected")
  override def shutdown(): Unit = rehearsal.writeRecord()
}

private class VerifyExecutorPlugin extends ExecutorPlugin {
  // As Scala's actions name themselves in a scope, and Python's in a call site.
  private val Sink = """(?:^|"name":")(foreach\w*|saveAs\w*(?:File|Dataset))(?: at |")""".r.unanchored

  private var plugin: PluginContext = _

  override def init(context: PluginContext, extraConf: JavaMap[String, String]): Unit = plugin = context

  override def onTaskStart(): Unit =
    Seq(SparkContext.RDD_SCOPE_KEY, "callSite.short").map(TaskContext.get.getLocalProperty).foreach {
      case Sink(action) =>
        plugin.send(action)
        // Spark would swallow an error here and run the task. The driver is ending the application.
        new Semaphore(0).acquireUninterruptibly()
      case _ =>
    }
}
