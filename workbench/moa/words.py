"""Splitting a task line as MOA does: at spaces, with parentheses around a nested part."""

import re

from workbench.errors import WorkbenchError

MAX_LENGTH = 20_000

_TYPOGRAPHY = str.maketrans("“”‘’", "\"\"''")
_LONG_DASH = re.compile(r"(?<=\s)[–−](?=\w)")
_CONTINUATION = re.compile(r"[\\^][ \t]*\r?\n")
_ESCAPED_PARENTHESIS = re.compile(r"(?<=\s)\\(?=\()|\\(?=\))")
_LAUNCH = re.compile(r"\bmoa\.DoTask\b")
_REDIRECTION = re.compile(r"\s(\d?>|\||&)")
_QUOTED = re.compile(r""" "([^"]*)"(?!\S) | '([^']*)'(?!\S) """, re.VERBOSE)


def task_of(text: str) -> tuple[str, str]:
    """The task in a pasted line or command, and any shell text that follows it."""
    if len(text) > MAX_LENGTH:
        raise WorkbenchError(f"A MOA task line may have at most {MAX_LENGTH:,} characters.")
    text = _LONG_DASH.sub("-", _CONTINUATION.sub(" ", text.translate(_TYPOGRAPHY)))
    text = _ESCAPED_PARENTHESIS.sub("", text)
    if len(commands := _LAUNCH.split(text)) > 2:
        raise WorkbenchError("There are several MOA commands here. Give one at a time.")
    text = commands[-1].strip()
    if text[:1] in ("'", '"') and (end := text.rfind(text[0])) > 0:
        first = re.search(rf"(?<!\\){text[0]}", text[1:])
        if first and _REDIRECTION.match(" " + text[first.end() + 1 :].lstrip()):
            end = first.end()
        return text[1:end].replace(f"\\{text[0]}", text[0]), text[end + 1 :].strip()
    tail = _REDIRECTION.search(text, text.rfind(")") + 1)
    return (text[: tail.start()], text[tail.start() :].strip()) if tail else (text, "")


def split_words(text: str) -> list[str]:
    """A part in parentheses or quotes is one word, without them."""
    words, start = [], 0
    while start < len(text):
        if text[start].isspace():
            start += 1
        elif quoted := _QUOTED.match(text, start):
            words.append(quoted[1] or quoted[2] or "")
            start = quoted.end()
        else:
            end = _end_of_word(text, start)
            words.append(text[start + 1 : end - 1].strip() if text[start] == "(" else text[start:end])
            start = end
    return words


def _end_of_word(text: str, start: int) -> int:
    depth = 0
    for index in range(start, len(text)):
        depth += (text[index] == "(") - (text[index] == ")")
        if depth < 0:
            raise WorkbenchError(f'The ")" after "{text[:index][-40:]}" closes nothing. Remove it.')
        if depth == 0 and text[start] == "(":
            return index + 1
        if depth == 0 and text[index].isspace():
            return index
    if depth:
        raise WorkbenchError(f'The "(" in "{text[start : start + 40]}" is never closed. Add a ")".')
    return len(text)
