package org.stoker.tests;

import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import scala.collection.JavaConverters;
import scala.collection.immutable.Seq;

/** What Spark's analyzer and optimizer say of a text, with nothing run. */
public final class Analysis {
  private final SparkSession session;

  public Analysis(SparkSession session) {
    this.session = session;
  }

  /** Null for anything but one scalar expression that stands on its own. */
  public String typeOf(String expression) {
    try {
      LogicalPlan plan = session.sql("SELECT " + expression).queryExecution().analyzed();
      boolean isScalar = plan instanceof Project project && project.child().children().isEmpty();
      return isScalar && plan.output().size() == 1 ? plan.output().head().dataType().catalogString() : null;
    } catch (Exception | AssertionError rejection) {
      return null;
    }
  }

  public boolean accepts(SparkSession in, String query) {
    try {
      return in.sql(query) != null;
    } catch (Exception | AssertionError rejection) {
      return false;
    }
  }

  public boolean isFolded(SparkSession in, String query) {
    return in.sql(query).queryExecution().optimizedPlan() instanceof Project project
        && project.projectList().forall(column -> column instanceof Alias alias && alias.child() instanceof Literal);
  }

  @SuppressWarnings("deprecation") // Scala 2.12 has no other.
  static <T> Seq<T> seq(List<? extends T> items) {
    return JavaConverters.<T>asScalaBuffer(List.<T>copyOf(items)).toList();
  }

  static Alias named(Expression value, String name) {
    var id = org.apache.spark.sql.catalyst.expressions.NamedExpression.newExprId();
    return new Alias(value, name, id, seq(List.of()), scala.Option.empty(), seq(List.of()));
  }
}
