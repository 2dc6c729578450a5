"""No text from a user, a tool or a model may become markup, diagram syntax or a terminal command."""

import re
import unicodedata
from html.parser import HTMLParser
from xml.etree import ElementTree

from agents import Agent
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from course_lib.display import charts, diagrams
from course_lib.display.cards import card
from course_lib.display.tables import table
from course_lib.display.team_strip import TeamStrip
from course_lib.display.timeline import timeline
from course_lib.display.transcript import Entry, placeholder
from course_lib.display.turns import confirm_card, turn_view
from course_lib.display.view import View
from course_lib.display.xray import xray_of
from course_lib.evals import Case, Outcome, reports
from course_lib.evals.charts import confusion_table, interval_chart, tradeoff_chart
from course_lib.evals.scores import Score
from course_lib.patterns.protocol import Call, Pending, Step, Turn
from course_lib.patterns.tracing import Span
from course_wire.exchanges.exchange import Exchange

PIECES = [
    "<script>",
    "</pre>",
    '"><img src=x>',
    "' x='",
    "&lt;",
    "\x1b[2J",
    "\x9b",
    "\r",
    "\n",
    "\u202e",
    "\ud800",
    ";",
]
PIECES += ["{{ 7 * 7 }}", "%%", "-->", "#", "]]>", "שלום"]
foreign = st.lists(st.sampled_from(PIECES) | st.text(st.characters(exclude_characters="`"), max_size=3), max_size=5)


def exchanges(text):
    call = {"id": text, "function": {"name": text, "arguments": text}}
    said = {"role": "assistant", "content": text, "tool_calls": [call]}
    schema = {"title": text, "properties": {text: {"enum": [text]}}}
    request = {
        "messages": [{"role": text, "content": text}, said, {"role": "tool", "tool_call_id": text, "content": text}],
        "tools": [{"function": {"name": text, "description": text, "parameters": schema}}],
        "response_format": {"json_schema": {"schema": schema}},
        text: text,
    }
    response = {"choices": [{"message": said}], "prompts": [{"step": text, "prompt": text, "output": text}]}
    return [Exchange(request, response, "live", text), Exchange(request, None, "live", text, error=text)]


def displays(text):
    turn = Turn(text, text, (Call(text, {text: text}),), notes=(text,))
    steps = tuple(Step(kind, text, text, {text: text}, text) for kind in ("tool", "handoff", "callback", "message"))
    root = Agent(name=text, handoffs=[Agent(name=f"{text}2")])
    pending = Pending(text, text, {text: text})
    chart = Step("tool", text, text, {}, {"chart": {"title": text, "unit": text, "values": {text: 1}}})
    case = Case(text, {text: text}, [text])
    arms = {text: [Outcome(case, turn, {text: False})], f"{text}2": [Outcome(case, None, {text: False}, text)]}
    data = {"input": text, "output": text}
    return [
        confirm_card(pending, text),
        turn_view(Turn(text, "Done", turn.calls, steps=(chart,), pending=pending, intent=text, notes=(text,))),
        timeline([Span("tool", text, 0, 0, 0, data, 1), Span(text, text, 1, 2, 0, {}, 3, error=text)]),
        reports.score_table(arms),
        reports.miss_table(arms),
        reports.cost_table(arms),
        reports.comparison_card(arms),
        confusion_table([(text, text)], text),
        interval_chart({text: Score(1, 2)}, text),
        tradeoff_chart({text: Score(1, 2)}, {text: 1}, text, text),
        diagrams.team(root, text),
        View("", TeamStrip(root, text, {text: text}).html()),
        View("", Entry("reply", "Done", Turn(text, text, steps=steps)).html),
        xray_of(exchanges(text)),
        card(text, text, code=text),
        table([{text: text}], text),
        placeholder(text, [text]),
        View("", Entry("reply", "Done", turn).html),
        charts.bar_chart({text: 1}, text, text, limit=2),
        charts.stacked_chart({text: {text: 1}}, text, text),
        charts.line_chart({text: [1, 2]}, text, text, text),
    ]


def structure(html):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, [name for name, _ in attributes]))
    parser.feed(html)
    return [tag for tag in tags if tag[0] != "br"]


PLAIN = [structure(view.rich) for view in displays("plain")]


@seed(2)
@settings(max_examples=60, deadline=None, database=None)
@given(foreign.map("".join))
@example("".join(PIECES))
def test_foreign_text_stays_text(text):
    text = f"x{text}"
    diagram = diagrams.sequence(exchanges(text))
    views = displays(text)
    assert [structure(view.rich) for view in views] == PLAIN
    typed = View("", Entry("user", text).html + Entry("error", text).html)  # Each of its lines is a div.
    assert all(tag == "div" and set(names) <= {"class", "dir"} for tag, names in structure(typed.rich))
    for view in [*views, typed, diagram]:
        for form in view._repr_mimebundle_().values():
            assert not [c for c in form if unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t"]
            assert "\u202e" not in form
        if view.mime == charts.SVG:
            ElementTree.fromstring(view.rich)
    for line in diagram.rich.splitlines()[2:]:
        assert re.fullmatch(r"  (participant . as [\w ]+|[CMT]--?(>>|x)[CMT]: ([\w ,.?!'=…]|#\d+;|<br/>)+)", line)
        assert line.count("<br/>") <= 1


MARKDOWN = ["**", "`", "```\n", "[a](", "![a](", "javascript:x", "https://a.b/", ")", "\n\n", "> ", "&#x202e;", "&#27;"]
MARKDOWN_TAGS = {"p", "strong", "em", "code", "pre", "a", "blockquote", "ul", "ol", "li", "hr", "h1", "h2"}


@seed(3)
@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES + MARKDOWN), max_size=10).map("".join))
@example("[a](https://a.b/\ud800) ![a](https://a.b/) [a](javascript:x) <img src=x> &#x202e;")
def test_a_reply_becomes_markdown_and_nothing_more(text):
    for html in (Entry("reply", text).html, turn_view(Turn("A", text)).rich):
        for tag, attributes in structure(html):
            assert tag in MARKDOWN_TAGS | {"style", "div", "small", "span"}
            assert set(attributes) <= {"class", "dir", "href", "target", "rel", "start"}
        assert all(address.startswith("https://") for address in re.findall(r'<a [^>]*href="([^"]+)', html))
        assert not re.search("[\x1b\x9b\u202e\ud800]", html)


def test_a_picture_s_words_cannot_leave_its_alt_text():
    html = charts.bar_chart({'"><script>': 1})._repr_mimebundle_()["text/html"]
    assert structure(html) == [("img", ["src", "alt", "style"])]
