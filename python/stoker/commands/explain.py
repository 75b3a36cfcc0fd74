"""Says what of each statement would run natively, what would not, and why. It changes no table."""

import argparse
import re
from typing import TYPE_CHECKING, Any

from stoker.commands.options import add_sql_options, statements_of
from stoker.errors import StokerError
from stoker.plugin import PLUGIN, PLUGINS
from stoker.script import Statement
from stoker.session import open_session, running

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# The parser's classes for statements that change only the session, which later ones may need.
SESSION_COMMANDS = re.compile(
    r"SetCommand|ResetCommand|SetCatalogCommand|SetCatalogAndNamespace|SetNamespaceCommand|SetVariable|CreateVariable"
    r"|CreateViewCommand|CreateTempViewUsing|AddJarsCommand|AddFilesCommand"
)
TABLES_FROM_QUERIES = ("CreateTableAsSelect", "ReplaceTableAsSelect")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sql_options(parser)


def run(args: argparse.Namespace) -> None:
    statements = statements_of(args)
    with open_session(dict(args.conf), dict(args.define)) as session:
        if PLUGIN not in session.sparkContext.getConf().get(PLUGINS, ""):
            raise StokerError("Nothing would run natively")
        explainer = Explainer(session)
        for statement in statements:
            with running(session, statement):
                print(f"-- {statement.place}\n{explainer.explain(statement)}\n", flush=True)


class Explainer:
    def __init__(self, session: "SparkSession") -> None:
        self._session = session
        self._java: Any = session._jsparkSession
        self._jvm: Any = session._jvm
        self._has_skipped = False

    def explain(self, statement: Statement) -> str:
        plan = self._java.sessionState().sqlParser().parsePlan(statement.sql)
        kind = plan.getClass().getSimpleName()
        if SESSION_COMMANDS.fullmatch(kind) or (kind == "CreateFunctionCommand" and plan.isTemp()):
            self._session.sql(statement.sql)
            return "It sets up the session."
        is_command = self._jvm.Class.forName("org.apache.spark.sql.catalyst.plans.logical.Command").isInstance(plan)
        if kind == "CompoundBody" or (is_command and kind not in TABLES_FROM_QUERIES and "Insert" not in kind):
            self._has_skipped = True
            return "It is a command, which Spark runs."
        try:
            return self._explain_new_table(plan) if kind in TABLES_FROM_QUERIES else self._explain_plan(plan)
        except Exception as error:
            if self._has_skipped and re.search("NOT_FOUND]|Table (or view )?not found", str(error)):
                return "It cannot be planned until the commands before it have run."
            raise

    def _explain_new_table(self, plan: Any) -> str:
        text = self._explain_plan(plan.query())
        name = plan.name().nameParts()
        if name.size() == 1:
            # Later statements are planned as if the table were a view.
            dataset = getattr(self._jvm, f"{self._java.getClass().getPackage().getName()}.Dataset")
            dataset.ofRows(self._java, plan.query()).createOrReplaceTempView("`" + name.head().replace("`", "``") + "`")
        else:
            self._has_skipped = True
        return text

    def _explain_plan(self, plan: Any) -> str:
        execution = self._jvm.org.apache.spark.sql.execution
        physical = self._java.sessionState().executePlan(plan, execution.CommandExecutionMode.SKIP()).executedPlan()
        return str(execution.stoker.planner.Fallback.report(physical))
