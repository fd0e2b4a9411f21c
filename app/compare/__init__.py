"""Two runs, tracks or backends, case by case. docs/dashboard.md gives the rules."""

from app.compare.comparison import Comparison, Row, compare
from app.compare.sides import Side, parse_side
from app.compare.verdicts import Verdict

__all__ = ["Comparison", "Row", "Side", "Verdict", "compare", "parse_side"]
