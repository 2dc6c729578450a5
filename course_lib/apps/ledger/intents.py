"""What the router is told, and which tools each intent's worker gets."""

from ...patterns.routing import UNCLEAR, Message, Route, Router

# The second tool is insurance: if the router misses narrowly, the worker can still do the right thing.
WORKERS = {
    "spending": ("get_spending", "compare_spending"),
    "find": ("find_expenses", "get_spending"),
    "balance": ("get_balance", "get_spending"),
    "add_expense": ("add_expense", "add_income"),
    "set_budget": ("set_budget", "get_budgets"),
    "add_shop": ("add_shop", "list_shops"),
    "subscriptions": ("add_subscription", "list_subscriptions"),
}
"""The names of the two tools that each intent's worker gets."""

MEANINGS = {
    "spending": "asks how much they spent, what something cost in total, or compares periods",
    "find": "asks to find, search, show or list past purchases",
    "balance": "asks for their account balance",
    "add_expense": "states an amount that they paid or received",
    "set_budget": "sets or asks about a budget or limit",
    "add_shop": "saves or lists shops and stores",
    "subscriptions": "adds or lists subscriptions and monthly services",
    UNCLEAR: "greetings, thanks and any other subject",
}

# The message, the one before it, its intent, the tool that should answer, and its rewriting if it needs one.
EXAMPLES: list[tuple[str, str | None, str, str | None, str | None]] = [
    ("How much did I spend in May?", None, "spending", "get_spending", None),
    ("and in June?", "How much did I spend in May?", "spending", "get_spending", "How much did I spend in June?"),
    ("Sandwich 450 yen", "How much did I spend in June?", "add_expense", "add_expense", None),
    ("Show my train payments", None, "find", "find_expenses", None),
    ("what about books?", "Show my train payments", "find", "find_expenses", "Show my books payments"),
    ("How much do I have?", "Sandwich 450 yen", "balance", "get_balance", None),
    ("Tell me a joke", "How much do I have?", UNCLEAR, None, None),
    ("Got my wages, 190000", "Show my shops", "add_expense", "add_income", None),
    ("Limit clothes to 9000 a month", "Tea 200", "set_budget", "set_budget", None),
    ("Which stores have I saved?", None, "add_shop", "list_shops", None),
    ("I joined Hulu, 1026 yen a month", "Find soap", "subscriptions", "add_subscription", None),
    ("Was May dearer than April?", None, "spending", "compare_spending", None),
    ("How much is left of my budgets?", "Was May dearer than April?", "set_budget", "get_budgets", None),
    ("700", "I bought stamps", "add_expense", "add_expense", "I bought stamps for 700"),
    ("Remember the bakery Pan Pan", "My budgets?", "add_shop", "add_shop", None),
    ("When did I last buy soap?", None, "find", "find_expenses", None),
    ("What recurring payments do I have?", None, "subscriptions", "list_subscriptions", None),
    ("How do I learn to swim?", None, UNCLEAR, None, None),
    ("今週の支出はいくら？", None, "spending", "get_spending", None),
    ("去年は？", "今週の支出はいくら？", "spending", "get_spending", "去年の支出はいくら？"),
    ("パン 300円", "去年の支出はいくら？", "add_expense", "add_expense", None),
    ("Check my account", None, "balance", "get_balance", None),
    ("total on clothes this year", "Check my account", "spending", "get_spending", None),
    ("I spent ¥2,100 on petrol on Friday", "What is the balance?", "add_expense", "add_expense", None),
    ("Show the budget for home", None, "set_budget", "get_budgets", None),
    ("List my shops please", "Show the budget for home", "add_shop", "list_shops", None),
    ("hi there", "Bread 250 yen", UNCLEAR, None, None),
    ("What did I buy on Sunday?", None, "find", "find_expenses", None),
    ("Ken sent me 2500", "Check my account", "add_expense", "add_income", None),
    ("Compare fun in May with April", None, "spending", "compare_spending", None),
    ("Did I pay the water bill?", "Ken sent me 2500", "find", "find_expenses", None),
    ("Add Audible for 1500 a month", None, "subscriptions", "add_subscription", None),
    ("Am I within budget?", None, "set_budget", "get_budgets", None),
    ("What did fun cost this week?", None, "spending", "get_spending", None),
    ("and last week?", "What did fun cost this week?", "spending", "get_spending", "What did fun cost last week?"),
]

ROUTER = Router(
    MEANINGS,
    [(Message(text, earlier), Route(intent, standalone)) for text, earlier, intent, _, standalone in EXAMPLES],
)
"""The `Router` that sorts the ledger's messages."""
