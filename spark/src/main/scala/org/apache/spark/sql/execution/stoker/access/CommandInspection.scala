package org.apache.spark.sql.execution.stoker.access

import java.util.Locale

import org.apache.hadoop.fs.Path
import org.apache.spark.sql.catalyst.analysis.{GlobalTempView, PersistedView}
import org.apache.spark.sql.catalyst.catalog.{CatalogStorageFormat, CatalogTable}
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, RenameTable, TableSpec}
import org.apache.spark.sql.catalyst.{FunctionIdentifier, TableIdentifier}
import org.apache.spark.sql.connector.catalog.{CatalogPlugin, Identifier}
import org.apache.spark.sql.execution.command._
import org.apache.spark.sql.execution.datasources.{CreateTempViewUsing, InsertIntoHadoopFsRelationCommand}
import org.apache.spark.sql.execution.stoker.Names
import org.stoker.access.Privilege
import org.stoker.access.Privilege._

/** A command's name tells the privilege, and its fields tell the tables, databases and paths that need it. */
private final class CommandInspection(guard: Guard, inspection: Inspection, command: LogicalPlan) {
  import CommandInspection._

  private val catalog = guard.session.sessionState.catalog
  private val name = command.nodeName.stripSuffix("$").stripSuffix("Command").stripPrefix("Optimized")

  def check(): Unit = command match {
    case set: SetCommand => for ((key, Some(_)) <- set.kv) guard.checkSetting(key.stripPrefix("hivevar:"))
    case view: CreateViewCommand if view.viewType != PersistedView =>
      if (view.viewType == GlobalTempView) guard.requireOwnEngine("a global temporary view")
      checkQuery(view.plan)
    case view: CreateTempViewUsing =>
      if (view.global) guard.requireOwnEngine("a global temporary view")
      checkProvider(view.provider)
      pathsIn(view.options).foreach(guard.requirePath(Select, _))
    case insert: InsertIntoHadoopFsRelationCommand =>
      insert.catalogTable.fold(guard.requirePath(Insert, insert.outputPath.toString))(table =>
        guard.require(Insert, table.identifier))
      checkQuery(insert.query)
    case load: LoadDataCommand =>
      guard.require(Insert, load.table)
      // A file that is not local is moved.
      if (load.isLocal) guard.requirePath(Select, local(load.path)) else requireOwnership(load.path)
    case like: CreateTableLikeCommand =>
      checkTable(See, like.sourceTable)
      checkTable(Define, like.targetTable)
      checkStorage()
    case rename: AlterTableRenameCommand if !catalog.isTempView(rename.oldName) =>
      guard.require(Define, rename.oldName)
      guard.require(
        Define,
        TableIdentifier(rename.newName.table, rename.newName.database.orElse(rename.oldName.database)))
    case _: AlterTableRenameCommand => ()
    case RenameTable(table, to, _) =>
      checkFields(Define)
      val (owner, old) = (Fields.get(table, "catalog").get, Fields.get(table, "identifier").get)
      val database = if (to.size > 1) to.init else old.asInstanceOf[Identifier].namespace.toSeq
      guard.require(
        Define,
        Guard.named(owner.asInstanceOf[CatalogPlugin].name, database.mkString("."), to.lastOption, None))
    // It shows the least and the greatest value.
    case describe: DescribeColumnCommand if !catalog.isTempView(describe.table) =>
      guard.require(
        Select,
        guard.resourceOf(describe.table).copy(column = Some(describe.colNameParts.last.toLowerCase(Locale.ROOT))))
    case _ if matches(Harmless) => Fields.plansOf(command).filterNot(isName).foreach(checkQuery)
    case _ =>
      Kinds.find(kind => matches(kind._1)).map(_._2).filter(_ != Code).fold(guard.requireCode(name))(checkFields)
  }

  private def matches(pattern: String) = name.matches(pattern)
  private def isName(plan: LogicalPlan) = plan.children.isEmpty && plan.nodeName.matches("Resolved(?!InlineTable).*")
  private def checkQuery(plan: LogicalPlan): Unit =
    if (plan.resolved) inspection.check(plan) else Guard.analyze(guard.session, plan)

  private def checkFields(privilege: Privilege): Unit = {
    // A view is parsed again whenever it is read, and must then mean the tables that are checked now.
    if (Fields.text(command, "originalText").exists(VariableName.findFirstIn(_).nonEmpty))
      guard.requireCode("a view whose names can change")
    val targets = Seq("table", "logicalRelation", "originalTable").flatMap(Fields.get(command, _))
    Fields.valuesOf(command).foreach {
      case table: TableIdentifier => checkTable(privilege, table)
      case table: CatalogTable => guard.require(privilege, table.identifier)
      case function: FunctionIdentifier => if (!isTemporary) checkDatabase(privilege, function.database)
      case plan: LogicalPlan if isName(plan) => checkName(privilege, plan)
      case plan: LogicalPlan if targets.contains(plan) =>
        plan.collectLeaves().foreach(inspection.checkSource(privilege, _, Nil))
        // A condition on the rows tells of their values.
        if (command.expressions.exists(_.references.nonEmpty)) checkQuery(plan)
      case plan: LogicalPlan => checkQuery(plan)
      case _ => ()
    }
    // Iceberg's statements have a name that nothing has resolved yet.
    for (parts <- Fields.get(command, "table").collect { case parts: Seq[_] => parts.map(_.toString) }) {
      val (owner, table) = Names.resolve(parts, guard.session)
      guard.require(privilege, Guard.named(owner.name, table.namespace.mkString("."), Some(table.name), None))
    }
    val isAboutDatabase = !Fields.valuesOf(command).exists(_.isInstanceOf[TableIdentifier]) && !isTemporary
    if (isAboutDatabase && command.getClass.getMethods.exists(_.getName == "databaseName")) {
      checkDatabase(privilege, Fields.text(command, "databaseName"))
    }
    if (privilege != See) checkStorage()
  }

  private def isTemporary = Fields.get(command, "isTemp").contains(true)

  private def checkTable(privilege: Privilege, table: TableIdentifier): Unit = {
    val isCreation = name.startsWith("Create")
    if (isCreation || !catalog.isTempView(table)) guard.require(privilege, table)
  }

  private def checkDatabase(privilege: Privilege, database: Option[String]): Unit =
    guard.require(
      privilege,
      Guard.named(Guard.SessionCatalog, database.getOrElse(catalog.getCurrentDatabase), None, None))

  private def checkName(privilege: Privilege, resolved: LogicalPlan): Unit = {
    val owner = Fields
      .get(resolved, "catalog")
      .collect { case plugin: CatalogPlugin => plugin.name }
      .getOrElse(Guard.SessionCatalog)
    val parts = Seq("namespace", "nameParts").flatMap(Fields.get(resolved, _)).collect { case names: Seq[_] =>
      names.map(_.toString)
    }
    (Fields.get(resolved, "identifier"), parts.headOption) match {
      case (Some(identifier: Identifier), _) =>
        val isTemporaryView = identifier.namespace.isEmpty && catalog.isTempView(TableIdentifier(identifier.name))
        if (resolved.nodeName != "ResolvedTempView" && !isTemporaryView) {
          guard.require(privilege, Guard.named(owner, identifier.namespace.mkString("."), Some(identifier.name), None))
        }
      // Spark 3.3 has one node for a new table and a new database.
      case (_, Some(names)) if matches("(Create|Replace)Table.*") =>
        guard.require(privilege, Guard.named(owner, names.init.mkString("."), names.lastOption, None))
      case (_, Some(names)) => guard.require(privilege, Guard.named(owner, names.mkString("."), None, None))
      case _ => guard.requireCode(name)
    }
  }

  /** Whoever points a table at a path can then read and overwrite it through the table. */
  private def checkStorage(): Unit = {
    val isInsertion = matches("InsertInto(?!.*Dir).*")
    def visit(value: Any): Unit = value match {
      case table: CatalogTable if !isInsertion =>
        table.provider.foreach(checkProvider)
        Seq(table.storage, table.properties).foreach(visit)
      case storage: CatalogStorageFormat =>
        val isLocal = Fields.get(command, "isLocal").contains(true)
        storage.locationUri
          .map(new Path(_).toString)
          .map(path => if (isLocal) local(path) else path)
          .foreach(requireOwnership)
        // That of symbolic links, for example, reads whatever files a table's files name.
        storage.inputFormat.filterNot(_.matches(PlainFormat)).foreach(name => guard.requireCode(s"the format $name"))
        visit(storage.properties)
      case settings: Map[_, _] =>
        val texts = settings.collect { case (key: String, text: String) => key -> text }
        // They say in which database a view's tables are looked for.
        if (texts.keys.exists(_.startsWith("view."))) guard.requireCode("a property that begins with view.")
        pathsIn(texts).foreach(requireOwnership)
      case (_: Map[_, _], Some(location: String)) => requireOwnership(location)
      case spec: Product if spec.isInstanceOf[TableSpec] || spec.productPrefix == "ResolvedPartitionSpec" =>
        visitFields(spec)
      case _ => ()
    }
    def visitFields(node: Product): Unit = {
      Seq("location", "path").flatMap(Fields.text(node, _)).foreach(requireOwnership)
      Fields.text(node, "provider").foreach(checkProvider)
      // Other maps are of partitions' values.
      Seq("options", "properties", "props", "serdeProperties").flatMap(Fields.get(node, _)).foreach(visit)
      Fields.valuesOf(node).filterNot(_.isInstanceOf[Map[_, _]]).foreach(visit)
    }
    visitFields(command)
  }

  private def requireOwnership(path: String): Unit = Seq(Select, Insert).foreach(guard.requirePath(_, path))

  private def checkProvider(provider: String): Unit =
    if (!FileProviders(provider.toLowerCase(Locale.ROOT))) guard.requireCode(s"the source $provider")

  /** The other options are checked here, for they become settings of Hadoop's. */
  private def pathsIn(options: Map[String, String]) = {
    val (paths, others) = options.toSeq.partition(_._1.matches(PathOption))
    others.map(_._1).foreach(guard.checkSetting)
    paths.map(_._2)
  }

  private def local(path: String) =
    if (new Path(path).toUri.getScheme == null && path.startsWith("/")) "file:" + path else path
}

private object CommandInspection {
  private val FileProviders = Set("avro", "csv", "hive", "hudi", "iceberg", "json", "orc", "parquet", "text", "xml")
  private val PlainFormat =
    "org\\.apache\\.hadoop\\..*\\.(Text|SequenceFile|Orc|MapredParquet|AvroContainer|RCFile)InputFormat"
  private val VariableName = "(?i)\\bIDENTIFIER\\b\\s*[(/-]|\\$\\{".r
  private val PathOption = "(?i).*(paths?|location|url|[._]dir|[._]file)"

  /** They need no more than the queries in them. A statement of Hive's has each of its steps checked. */
  private val Harmless =
    "Hive|Noop|Reset|Explain|Describe(Query|Function)|(Clear|Un)?[cC]ache.*|DropTempView|Refresh(Resource|Function)|" +
      "List(Files|Jars|Archives)|(Create|Set|Drop)Variable|Set(Catalog|Namespace|CatalogAndNamespace)|" +
      "Show(Catalogs|Collations|CurrentNamespace|Functions|Namespaces)"

  private val Kinds = Seq(
    "CreateFunction|Add(Jars|Files|Archives)" -> Code,
    "DescribeColumn" -> Select,
    "(Show|Describe|Refresh).*" -> See,
    "(InsertInto|Truncate|Analyze|Overwrite|DeleteFrom).*" -> Insert,
    "AppendData|UpdateTable|MergeIntoTable|ReplaceData|WriteDelta" -> Insert,
    "RepairTable|.*(Add|Drop|Rename|Recover)Partitions?" -> Insert,
    "(Alter|Comment|Create|Drop|Rename|Replace|Unset|Set(Table|View|Namespace|Write|Identifier)).*|" +
      "Add(Columns|Constraint|PartitionField)" -> Define
  )
}
