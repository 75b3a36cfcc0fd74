package org.apache.spark.sql.execution.stoker

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog.{CatalogManager, CatalogPlugin, Identifier, LookupCatalog}

object Names {

  /** A table's name as the session's current catalog and database complete it. */
  def resolve(name: Seq[String], session: SparkSession): (CatalogPlugin, Identifier) = {
    val lookup = new LookupCatalog {
      override protected val catalogManager: CatalogManager = session.sessionState.catalogManager
    }
    lookup.CatalogAndIdentifier.unapply(name).get
  }
}
