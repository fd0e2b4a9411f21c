"""Two runs, tracks or backends, case by case. docs/dashboard.md gives the rules."""

from app.compare.comparison import Comparison, Row, compare
from app.compare.sides import Side, parse_side
from app.rules.verdicts import PairVerdict

__all__ = ["Comparison", "PairVerdict", "Row", "Side", "compare", "parse_side"]
