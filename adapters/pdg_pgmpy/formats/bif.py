"""The Bayesian Interchange Format."""

import itertools
import re

import pdg_bridge as pb
from pdg_pgmpy.formats import spelling
from pdg_pgmpy.formats.outline import Outline, declared, excerpt, numbers
from pdg_pgmpy.formats.scanner import COMMENT, QUOTED, Block, at, blocks, words

_FLAGS = re.DOTALL | re.IGNORECASE
_PROPERTY = rf'property\b(?:{QUOTED}|[^";\n]++)*+'  # free text, in which // starts no comment
_COMMENTS = re.compile(rf"(?P<keep>{QUOTED}|(?<![^\s{{;]){_PROPERTY};)|{COMMENT}", _FLAGS)
_STATEMENT = re.compile(
    rf'({_PROPERTY}|(?!property\b)(?:{QUOTED}|[^"{{}};]++|\{{(?:{QUOTED}|[^"{{}};]++)*+\}})*+);', _FLAGS
)
_KEYWORD = re.compile(r"([a-z]*)\s*(.*)", _FLAGS)
_TYPE = re.compile(r"discrete\s*\[\s*([0-9]{1,9})\s*\]\s*\{(.*)\}", _FLAGS)
_FAMILY = re.compile(rf'\(((?:{QUOTED}|[^"|])*)(?:\|(.*))?\)', _FLAGS)
_ROW = re.compile(r"\((.*)\)(.*)", _FLAGS)

# pgmpy's reader looks for its keywords inside names too.
_WRITABLE_VARIABLE = re.compile(r"(?!.*(?:table|default)[-eE.0-9])[\w.-]+")
_WRITABLE_STATE = re.compile(r'(?!.*/[/*])[^\s,;"(){}|]+')
_WRITABLE_TITLE = re.compile(r"(?!.*(?:variable|probability))[\w-]+")


def read(content: bytes) -> pb.FactorModel:
    """Return the network in a BIF file."""
    outline = _outline(blocks(content, _COMMENTS, _STATEMENT))
    from pdg_pgmpy.formats.readers import QuickBIFReader

    plain = []
    for name, alias in outline.aliases.items():
        plain.append(_variable_block(alias, outline.alias_states(name), latent=False))
        plain.append(_table_block(alias, outline.alias_parents(name), [f"table {' '.join(outline.numbers[name])}"]))
    return outline.model(QuickBIFReader(string="".join(plain)).variable_cpds)


def write(network: pb.FactorModel) -> str:
    """Return a Bayesian network as BIF."""
    spelling.check_names(network, "BIF", _WRITABLE_VARIABLE, _WRITABLE_STATE)
    by_case: dict[str, str] = {}
    parts = [f"network {network.name if _WRITABLE_TITLE.fullmatch(network.name) else 'unknown'} {{\n}}\n"]
    for each in network.variables:
        if (twin := by_case.setdefault(each.name.lower(), each.name)) != each.name:
            raise pb.FormatError(f"pgmpy would read {twin!r} and {each.name!r} as one. Rename one, or save as .xml.")
        parts.append(_variable_block(each.name, list(each.states), latent=each.name in network.latents))
    for table in network.factors:
        *parents, child = table.axes
        labels = itertools.product(*(parent.states for parent in parents))
        heads = [f"({', '.join(label)})" for label in labels] if parents else ["table"]
        rows = [f"{head} {row}" for head, row in zip(heads, spelling.rows(table, ", "), strict=True)]
        parts.append(_table_block(child.name, [parent.name for parent in parents], rows))
    return "".join(parts)


def _variable_block(name: str, states: list[str], *, latent: bool) -> str:
    mark = "  property latent = true;\n" if latent else ""
    return f"variable {name} {{\n  type discrete [ {len(states)} ] {{ {', '.join(states)} }};\n{mark}}}\n"


def _table_block(child: str, parents: list[str], rows: list[str]) -> str:
    family = f"{child} | {', '.join(parents)}" if parents else child
    return f"probability ( {family} ) {{\n" + "".join(f"  {row};\n" for row in rows) + "}\n"


def _outline(found: list[Block]) -> Outline:
    outline = Outline()
    tables = []
    for number, block in enumerate(found):
        keyword, rest = _split(block.header.text)
        if keyword == "variable":
            _declare(outline, rest, block)
        elif keyword == "probability":
            tables.append((rest, block))
        elif keyword == "network" and number == 0:
            outline.name = " ".join(words(rest))
        else:
            with at(block.header):
                raise pb.FormatError(f"expected `variable` or `probability`, and found {excerpt(block.header.text)}.")
    for family, block in tables:
        with at(block.header):
            child = outline.add_family(*_family(family, outline))
        _fill(outline, child, block)
    outline.check_complete()
    return outline


def _split(text: str) -> tuple[str, str]:
    """Return a statement's leading keyword, in lower case, and the rest."""
    keyword, rest = _KEYWORD.findall(text)[0]
    return keyword.lower(), rest


def _names(text: str, count: int | None = None) -> list[str]:
    """Split a list of names. Between commas, or where just one is expected, a name may hold spaces."""
    if '"' in text or not ("," in text or count == 1):
        return words(text)
    names = [name.strip() for name in text.split(",") if name.strip()]
    return names if count in (None, len(names)) else words(text)


def _declare(outline: Outline, title: str, block: Block) -> None:
    statements = [_split(statement.text) for statement in block.statements if statement.text]
    types = [(keyword, rest) for keyword, rest in statements if keyword != "property"]
    with at(block.header):
        names = _names(title, 1)
        match = _TYPE.fullmatch(types[0][1]) if len(types) == 1 and types[0][0] == "type" else None
        if match is None or len(names) != 1:
            raise pb.FormatError(
                f"the variable {excerpt(title)} needs one name and one `type discrete [n] {{ ... }};`."
            )
        states = _names(match[2], int(match[1]))
        if len(states) != int(match[1]):
            raise pb.FormatError(f"the variable {names[0]!r} is to have {match[1]} states, and lists {len(states)}.")
        outline.declare(names[0], states, [rest for keyword, rest in statements if keyword == "property"])


def _family(text: str, outline: Outline) -> tuple[str, list[str]]:
    """Read `( child | parent, parent )`, or the older `( child parent parent )`."""
    match = _FAMILY.fullmatch(text)
    if match is None or not words(match[1]):
        raise pb.FormatError(f"expected `( child | parent, parent )`, and found {excerpt(text)}.")
    names = [
        name
        for part in (match[1].strip(), (match[2] or "").strip())
        for name in ([part] if part in outline.states else _names(part))
    ]
    return names[0], names[1:]


def _fill(outline: Outline, child: str, block: Block) -> None:
    """Gather a table in the order of BIF's `table`: the child changes slowest, and the last parent fastest."""
    parents, size = outline.parents[child], len(outline.states[child])
    rows: dict[tuple[str, ...] | None, list[str]] = {}  # with the default under None
    for statement in block.statements:
        keyword, rest = _split(statement.text)
        if keyword == "property" or not statement.text:
            continue
        with at(statement):
            if child in outline.numbers or (keyword == "table" and rows):
                raise pb.FormatError(f"{child!r} has a whole `table` and further numbers. Keep one or the other.")
            if keyword == "table":
                outline.fill(child, rest)
                continue
            label, values = (None, rest) if keyword == "default" else _row(outline, child, statement.text)
            if label in rows:
                raise pb.FormatError(f"{child!r} has the row {label or 'default'} twice. Keep one.")
            rows[label] = numbers(values, size, f"this row of {child!r}")
    if child not in outline.numbers:
        ordered = []
        for label in itertools.product(*(outline.states[parent] for parent in parents)):
            if label not in rows and None not in rows:
                with at(block.header):
                    raise pb.FormatError(f"the table of {child!r} lacks the row ({', '.join(label)}). Add it.")
            ordered.append(rows.get(label) or rows[None])
        outline.numbers[child] = [row[state] for state in range(size) for row in ordered]


def _row(outline: Outline, child: str, text: str) -> tuple[tuple[str, ...], str]:
    """Return the parents' states that a row is for, and its numbers."""
    parents = outline.parents[child]
    match = _ROW.fullmatch(text)
    if match is None or len(label := _names(match[1], len(parents))) != len(parents):
        raise pb.FormatError(f"a row of {child!r} must open with one state for each of {parents}: {excerpt(text)}.")
    states = zip(label, parents, strict=True)
    return tuple(declared(word, outline.states[parent], f"state of {parent!r}") for word, parent in states), match[2]
