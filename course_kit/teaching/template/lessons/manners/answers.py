"""The build tries these. A right answer must pass, and a wrong one must fail with these words in its message."""

ANSWERS = {
    "make_host": {
        "right": ["make_host = lambda manner: Agent('Host', instructions='Be ' + (manner if manner else 'polite'))"],
        "wrong": [
            ("make_host = lambda manner: Agent('Guest', instructions=manner)", "called Guest"),
            ("make_host = lambda manner: Agent('Host', instructions='Be polite.')", "lack that word"),
            ("make_host = lambda manner: Agent('Host', instructions=manner)", "not polite"),
        ],
    },
}
