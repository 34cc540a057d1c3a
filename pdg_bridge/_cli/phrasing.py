"""The library's advice, in the words of the command line: flags and TOML keys in place of Python's arguments."""

import re

_NAME = r"""('[^']*'|"[^"]*"|\w+)"""
_PHRASES = (
    (r"\b([Ss]olve) with gamma=([\d.e+-]*\d)", r"\1 with --gamma \2"),
    (r"\bAt gamma=1, one pass", "At --gamma 1, one pass"),
    (r"Use method='newton', or a looser tolerance\.", "A positive --gamma is easier to solve than 0+."),
    (r"\bgamma='0\+'", "--gamma 0+"),
    (r"\bsolve's memory_limit|\bmemory_limit in solve", "--memory-limit"),
    (r" or tolerance\b|, give a better order,", ""),
    (r"\bstructure='union'", "--structure union"),
    (r", at a loss that structure_cost measures| structure_cost measures that loss\.", ""),
    (r"give structure a list of \(parent, child\)", "give --structure a source's name, or that source more beta"),
    (r"Leave structure out", "Leave --structure out"),
    (r"\bunion_states=True", "--union-states"),
    (r"\bunion_states keeps", "--union-states keeps"),
    (r"Pass \w+=True \((--[\w-]+) on the command line\)", r"Pass \1"),
    (r"\breport\(\)(?= (?:lists|names|says))", "pdg-bridge check"),
    (r"(?:, which)? report\(\)\.explain\(evidence\) lists(?: them\.?)?", ""),
    (r" The best result is this error's `solution`\.", ""),
    (rf"call revise\(pdg, {_NAME}\)", r"run pdg-bridge revise --host \1"),
    (r"\b([Uu]se) (revise|diff)\b", r"\1 pdg-bridge \2"),
    (r"Say which source's graph to keep", r"\g<0>, with --host"),
    (r"\bdo= needs", "--do needs"),
    (r"pb\.revise\(pdg, source\) keeps", "pdg-bridge revise keeps"),
    (r"its result takes do=", "the file that it writes takes --do"),
    (r"leave it out with remove_comparison", "pass --without-comparisons"),
    (rf"call remove_source\({_NAME}\)", "drop its file"),
    (r"Use rename\b", 'Use a --config file, with Old = "New" under [rename.SOURCE],'),
    (r"merge with rename=", "use [rename] in a --config file"),
    (r"map them with states\b", "map them with [states] in a --config file"),
    (r"merge (?:the host )?with smoothing(?:, such as smoothing=0\.001)?", "put smoothing = 0.001 in a --config file"),
    (rf"Pass cases=\{{{_NAME}: 1000\}}, say, to revise(?: or to merge)?", r"Pass --cases \1=1000, say"),
    (r"Pass cases=1000, say, to revise", "Pass --cases 1000, say"),
    (r"call significance with each source's cases, or with data", "run check --p-value 0.05, with --cases or --data"),
    (rf"pass revise\(\.\.\., cases=\{{{_NAME}: 20\}}\)", r"pass --cases \1=20"),
    (r"State it with cases=20, say, or with beta=math\.inf", "Give it cases = 20, say, or beta = inf"),
    (r"with cases=\{.*?\} here or in merge, or with cases= in believe", "with --cases SOURCE=1000, say"),
    (r"\. math\.inf makes a source exact", ". A [beta] of inf makes a source exact"),
    (r"\bto merge as cases=|\bas cases=|\bgive cases=(?!\d)", lambda m: m[0].replace("cases=", "--cases")),
    (r"giving it cases=", "giving it cases"),
    (r"\bpass (cases as )?data=", r"pass \1--data"),
    (rf"\bpass weights={_NAME}", r"pass --weights \1, or set weights under [data]"),
    (r"\bsampling_weights=(True|False)", lambda m: f"sampling_weights = {m[1].lower()}, under [data],"),
    (r"Set missing=(.*?) if it is missing, or missing=", r"Under [data], set missing = \1 if it is missing, or "),
    (r"with `(rename|states)`", r"with `\1` in a --config file"),
    (r"\bmath\.inf\b", "inf"),
)


# A variable could have one of these names, so they are left alone in a result, and between quotation marks.
_WORDS = ((r"(?<!['\"(])\b(time|memory)_limit\b", r"--\1-limit"),)


def for_command_line(message: str, *, is_result: bool = False) -> str:
    """Return a message with its advice reworded. It may have been wrapped at any space."""
    for pattern, replacement in _PHRASES if is_result else (*_PHRASES, *_WORDS):
        message = re.sub(pattern.replace(" ", r"\s+"), replacement, message)
    return message
