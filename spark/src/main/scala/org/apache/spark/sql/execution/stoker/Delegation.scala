package org.apache.spark.sql.execution.stoker

import java.lang.reflect.{InvocationTargetException, Method}

/** For proxies of Spark's interfaces whose methods differ between its versions. */
object Delegation {
  def call(target: AnyRef, method: Method, arguments: Array[AnyRef]): AnyRef =
    try method.invoke(target, Option(arguments).getOrElse(Array.empty[AnyRef]): _*)
    catch { case wrapper: InvocationTargetException => throw wrapper.getCause }
}
