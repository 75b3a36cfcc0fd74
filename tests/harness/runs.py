"""What one run of a query gave."""

import json
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Failure:
    error_class: str
    message: str
    is_rejection: bool  # By the parser or the analyzer.

    def __str__(self):
        return f"{self.error_class} ({self.message[:1500]})"


@dataclass(frozen=True)
class Node:
    name: str  # Its class, without "Exec".
    text: str
    metrics: dict


@dataclass(frozen=True)
class Run:
    """Values are Spark's internal ones: a date is days, a timestamp is microseconds, a decimal is its digits."""

    columns: list = field(default_factory=list)
    types: list = field(default_factory=list)
    is_sorted: bool = False
    rows: list = field(default_factory=list, repr=False)
    nodes: list = field(default_factory=list, repr=False)  # Of the final plan and its subqueries.
    failure: Failure | None = None

    @staticmethod
    def parse(text):
        fields = json.loads(text)
        fields["nodes"] = [Node(**node) for node in fields.get("nodes", [])]
        if "failure" in fields:
            fields["failure"] = Failure(**fields["failure"])
        return Run(**fields)

    @property
    def plan(self):
        return "\n".join(node.text for node in self.nodes)

    @property
    def node_names(self):
        return {node.name for node in self.nodes}

    def metric(self, key, node_name="Stoker"):
        """The sum over the nodes whose name starts so."""
        values = [node.metrics[key] for node in self.nodes if node.name.startswith(node_name) and key in node.metrics]
        assert values, f"No {node_name} node has the metric {key}: {self.failure or self.plan}"
        return sum(values)
