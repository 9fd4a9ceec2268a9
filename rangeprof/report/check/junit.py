"""A check as JUnit XML, with a test case for each range."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...regression.verdicts import GONE, INCONCLUSIVE, NEW, REGRESSED, UNCHECKED, Comparison
from . import wording
from .table import detail

_TAGS = {REGRESSED: "failure", INCONCLUSIVE: "error"}
_TAGS |= dict.fromkeys([NEW, GONE, UNCHECKED], "skipped")


def render(comparison: Comparison) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="rangeprof check")
    details = {id(found.outcome): found for found in wording.details(comparison)}
    notes = "\n".join(wording.footnotes(comparison))

    def add(name: str, verdict: str, message: str, text: str) -> None:
        case = SubElement(suite, "testcase", classname="rangeprof.check", name=name)
        if verdict in _TAGS:
            SubElement(case, _TAGS[verdict], type=verdict, message=message).text = text

    for outcome in comparison.ranges:
        found = details.get(id(outcome))
        text = "\n".join([detail(found), *wording.image(comparison)]) if found else ""
        message = found.headline if found else outcome.verdict
        add(wording.name(outcome.path), outcome.verdict, message, text)
    if comparison.verdict == INCONCLUSIVE:
        add("(whole check)", INCONCLUSIVE, wording.conclusion(comparison), notes)
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for key, tag in totals.items():
        suite.set(key, str(len(suite.findall(f".//{tag}"))))
    SubElement(suite, "system-out").text = "\n".join([*wording.heading(comparison), notes])
    indent(root)
    text = re.sub("[\ufffe\uffff]", "\ufffd", tostring(root, "unicode"))  # which XML cannot hold
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
