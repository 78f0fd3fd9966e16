"""The account of a run, and its form for a CI system."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dynproto._support.quoting import printable
from dynproto.fuzz._running.findings import Finding


class Report(NamedTuple):
    """A run so far. `fields_covered` counts the fields that some accepted input has set.

    `ending` is "" while it runs, and then "runs", "time", "interrupt" or "target lost".
    `complaints` are the commonest causes of rejection with their counts, and `complaint` the first.
    `trouble` is "", or says why the run shows less than it seems to. `unreached_methods` accepted
    no call, and `unreached_lines` are by file, for a Python target, once the run is over.
    `branches` counts the steps of coverage that have guided it, and is 0 if there were none.
    """

    runs: int
    accepted: int
    findings: list[Finding]
    fields_covered: int
    field_count: int
    seconds: float
    ending: str = ""
    complaint: str = ""
    complaints: Sequence[tuple[str, int]] = ()
    trouble: str = ""
    unreached_fields: Sequence[str] = ()
    unreached_methods: Sequence[str] = ()
    unreached_lines: Mapping[str, list[int]] = {}
    branches: int = 0

    def summary(self) -> str:
        """Return the counts, in one line."""
        count, share = len(self.findings), self.accepted / max(self.runs, 1)
        found = f"{count} finding{'s' * (count != 1)}"
        return (
            f"{self.runs:,} runs in {self.seconds:.0f} s, {share:.0%} accepted, "
            f"{self.fields_covered} of {self.field_count} fields, {found}"
        )

    def gaps(self, most: int | None = None) -> list[str]:
        """Return lines that say what was rejected and what was missed, with `most` of each kind."""
        lines = [
            f"rejected {count:,} times: {cause or 'with no reason'}"
            for cause, count in self.complaints[:most]
        ]
        missed = {"methods": self.unreached_methods, "fields": self.unreached_fields}
        for file, numbers in list(self.unreached_lines.items())[:most]:
            missed[f"lines of {file}"] = list(_ranges(numbers))
        for noun, names in missed.items():
            more = f", and {len(names) - most} more" if most and len(names) > most else ""
            lines += [f"never reached: {noun}: {', '.join(names[:most])}{more}"] if names else []
        return lines


def _ranges(numbers: list[int]) -> Iterator[str]:
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        yield f"{first}-{rest[-1]}" if rest else str(first)


def to_junit(report: Report, *, name: str = "fuzz") -> str:
    """Return JUnit XML, with a failed test for each finding, and one test for the run itself.

    That one is an error if the report has `trouble`, and is skipped if the run was interrupted.
    """
    name, is_interrupted = printable(name), report.ending == "interrupt"
    counts = {
        "tests": len(report.findings) + 1,
        "failures": len(report.findings),
        "errors": int(bool(report.trouble)),
        "skipped": int(is_interrupted),
        "time": round(report.seconds, 3),
    }
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", {k: str(n) for k, n in counts.items()}, name=name)
    run = SubElement(suite, "testcase", classname=name, name="run", time=str(counts["time"]))
    if report.trouble:
        SubElement(run, "error", message=printable(report.trouble))
    if is_interrupted:
        SubElement(run, "skipped", message="the run was interrupted")
    SubElement(run, "system-out").text = _text([report.summary(), *report.gaps()])
    for finding in report.findings:
        cause = printable(finding.cause)
        case = SubElement(suite, "testcase", classname=name, name=cause)
        failure = SubElement(case, "failure", message=cause, type=finding.kind)
        where = finding.replay or str(finding.file or repr(finding.calls or finding.message))
        failure.text = _text([where, *finding.details.split("\n")])
    indent(suites)
    return tostring(suites, "us-ascii", xml_declaration=True).decode() + "\n"  # type: ignore[no-any-return]


def _text(lines: list[str]) -> str:
    return "\n".join(map(printable, lines))
