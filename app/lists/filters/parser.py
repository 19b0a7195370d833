"""From a filter's text to a checked condition. Python's parser reads the text, and nothing ever runs it."""

import ast
from typing import NamedTuple

from app import limits
from app.data.values import parse_time
from app.errors import InvalidInput
from app.lists.filters.conditions import Comparison, Condition, Constant, Field, Junction, Operand, ViewerField, all_of
from app.lists.filters.fields import FLAG, NUMBER, TEXT, TEXTS, TIME, Schema

NUMBERS, EMPTY_LIST = "a list of numbers", "an empty list"
OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
MEMBERSHIP = {ast.In: "in", ast.NotIn: "not in"}
LISTS_OF = {TEXT: (TEXTS, EMPTY_LIST), NUMBER: (NUMBERS, EMPTY_LIST)}
ONE_LINE = str.maketrans("\t\n\r\f", "    ")
GRAMMAR = "A filter has comparisons, `in`, `and`, `or`, `not`, brackets and lists."
QUOTED_CHARACTERS = 40


class Typed(NamedTuple):
    operand: Operand
    type: str
    node: ast.expr


def parse(text: str, listed: Schema, viewers: Schema, parameter: str = "filter") -> Condition:
    """Raises InvalidInput, which names the `parameter` and points at the mistake."""
    return _Parser(text, listed, viewers, parameter).parse()


class _Parser:
    def __init__(self, text: str, listed: Schema, viewers: Schema, parameter: str) -> None:
        self._listed, self._viewers, self._parameter = listed, viewers, parameter
        self._line = text.translate(ONE_LINE).lstrip(" ")
        self._indent = len(text) - len(self._line)
        self._comparisons = 0

    def parse(self) -> Condition:
        line = self._line
        if len(line) > limits.FILTER_CHARACTERS:
            raise self._error_at(limits.FILTER_CHARACTERS, f"is over {limits.FILTER_CHARACTERS:,} characters long.")
        try:
            root = ast.parse(line, mode="eval").body
        except SyntaxError as error:
            column = (error.offset or len(line) + 1) - 1
            hint = "Write `==` to compare." if line[column : column + 1] == "=" else GRAMMAR
            raise self._error_at(column, f"is not valid syntax. {hint}") from None
        except (ValueError, MemoryError, RecursionError):  # A null character, or nesting past the parser's own limit.
            raise self._error_at(0, f"cannot be read. {GRAMMAR}") from None
        if (comment := line.find("#", self._column(root.end_col_offset or 0))) >= 0:
            raise self._error_at(comment, "may hold `#` only within quotes.")
        return self._condition(root, 1)

    def _condition(self, node: ast.expr, depth: int) -> Condition:
        if depth > limits.FILTER_DEPTH:
            raise self._error(node, f"is nested over {limits.FILTER_DEPTH} deep.")
        match node:
            case ast.BoolOp(operator, parts):
                name = "and" if isinstance(operator, ast.And) else "or"
                return Junction(name, tuple(self._condition(part, depth + 1) for part in parts))
            case ast.UnaryOp(ast.Not(), part):
                return Junction("not", (self._condition(part, depth + 1),))
            case ast.Compare(first, operators, others):
                sides = [self._operand(side) for side in (first, *others)]
                return all_of([self._comparison(*step) for step in zip(sides, operators, sides[1:], strict=False)])
        flag = self._operand(node)
        if flag.type != FLAG:
            raise self._error(node, f"{self._quote(node)} is {flag.type}, not a flag. Compare it with something.")
        return self._comparison(flag, ast.Eq(), Typed(Constant(True), FLAG, node))

    def _comparison(self, left: Typed, operator: ast.cmpop, right: Typed) -> Comparison:
        self._comparisons += 1
        if self._comparisons > limits.FILTER_COMPARISONS:
            raise self._error(left.node, f"has over {limits.FILTER_COMPARISONS} comparisons. Use `in` with a list.")
        left, right = self._as_time(left, right), self._as_time(right, left)
        if name := MEMBERSHIP.get(type(operator)):
            fits = right.type in LISTS_OF.get(left.type, ())
        elif name := OPERATORS.get(type(operator)):
            comparable = (NUMBER, TEXT, TIME, FLAG) if name in ("==", "!=") else (NUMBER, TEXT, TIME)
            fits = left.type == right.type and left.type in comparable
        else:
            raise self._error(left.node, "has no `is`. Write `==` to compare.")
        if not fits:
            sides = " and ".join(f"{self._quote(side.node)} is {side.type}" for side in (left, right))
            raise self._error(left.node, f"`{name}` does not apply, since {sides}.")
        return Comparison(left.operand, name, right.operand)

    def _as_time(self, side: Typed, other: Typed) -> Typed:
        """Beside a time, a constant is read as one, and any other number as Unix seconds."""
        if other.type != TIME or side.type not in (TEXT, NUMBER):
            return side
        if not isinstance(side.operand, Constant):
            return side._replace(type=TIME) if side.type == NUMBER else side
        try:
            return Typed(Constant(parse_time(side.operand.value)), TIME, side.node)
        except ValueError:
            raise self._error(
                side.node, f"{self._quote(side.node)} is not a time, such as '2024-03-01T08:00:00Z'."
            ) from None

    def _operand(self, node: ast.expr) -> Typed:
        try:
            match node:
                case ast.Name(name) if name not in ("true", "false"):
                    return Typed(Field(name), self._listed.type_of(name), node)
                case ast.Subscript(ast.Name("attributes"), ast.Constant(str(name))):
                    return Typed(Field(name), self._listed.type_of(name), node)
                case ast.Attribute(ast.Name("user"), name) | ast.Subscript(ast.Name("user"), ast.Constant(str(name))):
                    return Typed(ViewerField(name), self._viewers.type_of(name), node)
        except LookupError as error:
            raise self._error(node, str(error)) from None
        if not isinstance(node, ast.List | ast.Tuple):
            value, type_ = self._literal(node)
            return Typed(Constant(value), type_, node)
        literals = [self._literal(element) for element in node.elts]
        types = {type_ for _, type_ in literals}
        if types not in (set(), {TEXT}, {NUMBER}):
            raise self._error(node, "a list holds only texts, or only numbers.")
        list_type = LISTS_OF[types.pop()][0] if types else EMPTY_LIST
        return Typed(Constant(tuple(value for value, _ in literals)), list_type, node)

    def _literal(self, node: ast.expr) -> tuple[bool | float | str, str]:
        match node:
            case ast.Name("true" | "false" as word):
                return word == "true", FLAG
            case ast.Constant(bool(flag)):
                return flag, FLAG
            case ast.Constant(str(text)):
                return text, TEXT
            case ast.Constant(int(number) | float(number)):
                if number > limits.NUMBER:
                    raise self._error(node, f"a number may be {limits.NUMBER:g} at most.")
                return float(number), NUMBER
            case ast.UnaryOp(ast.USub(), ast.Constant(value) as positive) if type(value) in (int, float):
                return -float(self._literal(positive)[0]), NUMBER
        raise self._error(node, f"{self._quote(node)} is not allowed here. {GRAMMAR}")

    def _column(self, offset: int) -> int:
        """The parser counts bytes."""
        return len(self._line.encode()[:offset].decode())

    def _quote(self, node: ast.expr) -> str:
        source = self._line[self._column(node.col_offset) : self._column(node.end_col_offset or 0)]
        return f"`{source[:QUOTED_CHARACTERS]}`"

    def _error(self, node: ast.expr, cause: str) -> InvalidInput:
        return self._error_at(self._column(node.col_offset), cause)

    def _error_at(self, column: int, cause: str) -> InvalidInput:
        return InvalidInput(f"{self._parameter}, character {self._indent + column + 1}: {cause}")
