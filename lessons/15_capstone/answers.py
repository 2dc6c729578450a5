def finder(body):
    return f"""
def make_finder(orders):
    async def find_order(context: RunContextWrapper[Visit], number: int):
        'Look an order up.'
        order = orders.get(number)
        {body}
    return function_tool(find_order)
"""


def canceller(allowed, approval="True", refusal="Too late."):
    return f"""
def make_canceller(orders):
    at_first = {{number: order["status"] for number, order in orders.items()}}
    def cancel_order(number: int):
        'Stop an order.'
        if {allowed}:
            orders[number] |= {{"status": "cancelled"}}
            return {{"message": "Done."}}
        return {{"message": "{refusal}"}}
    return function_tool(cancel_order, needs_approval={approval})
"""


def guard(value):
    return f"""
def make_guard(orders, customer):
    async def guard(context, call):
        number = call.arguments.get("number")
        owner = orders.get(number, {{}}).get("customer")
        return {value}
    return guard
"""


def shop(orders="Template('Order: {order|none}')", policy="HANDBOOK", root="", described="'Does its job.'"):
    return f"""
def make_team(order_tools):
    desks = [Agent("Policy", {described}, instructions={policy})]
    desks.append(Agent("Orders", {described}, instructions={orders}, tools=order_tools))
    return Agent("Reception", instructions="Greet.", handoffs=desks, {root})
"""


def router(intents, shown, pair="(Message(f'{intent} {n}'), Route(intent))"):
    return f"""
def make_router():
    return Router(dict.fromkeys({intents}, "a meaning"), [{pair} for intent in {shown} for n in (1, 2)])
"""


def session(arguments):
    return f"""
def open_session(root, router, file, customer):
    store = SqlStore("sqlite+aiosqlite:///" + str(file))
    return {arguments}
"""


def wiring(guarding, first=""):
    return f"""
def assemble(parts, orders, file, customer):
    {first}
    root = parts.make_team([parts.make_canceller(orders), parts.make_finder(orders)])
    guard = parts.make_guard(orders, customer)
    for agent in members(root):
        {guarding}
    return parts.open_session(root, parts.make_router(), file, customer)
"""


REMEMBER = "context.context.order = number if order else context.context.order; "
BRIEF = "return {key: order[key] for key in ('book', 'status')} if order else {'error': 'Not found.'}"
WAITING = "orders.get(number, {}).get('status') == 'waiting'"
COPY = "{number: dict(order) for number, order in orders.items()}"
DESKS = "['policy', 'orders']"
# The lesson's own five earlier solutions, in place of the check's stand-ins: they must fit together.
OWN_PARTS = "own = my_parts(); own.open_session = parts.open_session; parts = own"

HIDING = """
def hide_addresses(root, router, orders):
    def clean(context, request):
        known = sorted({order["address"] for order in orders.values()}, key=lambda each: -len(each))
        pattern = re.compile("|".join(map(re.escape, known)), re.I)
        for item in request.input:
            item.update({key: pattern.sub("[address]", text) for key, text in item.items() if type(text) is str})
    for agent in members(root) + [router.agent]:
        attach(agent, before_model=clean)
"""

ANSWERS = {
    "shop_finder": {
        "right": [finder(REMEMBER + BRIEF)],
        "wrong": [
            (finder(REMEMBER + "return order or 'Not found.'"), "sent an address"),
            (finder(BRIEF), "the variable is None"),
            (finder("context.context.order = number; " + BRIEF), "the variable is 99"),
            (finder(REMEMBER + "return order['book'] + order['status']"), "raised an exception"),
            (finder(REMEMBER + BRIEF).replace("    async", f"    orders = {COPY}\n    async"), "has since shipped"),
        ],
    },
    "shop_canceller": {
        "right": [canceller(WAITING)],
        "wrong": [
            (canceller(WAITING, approval="False"), "before anyone had said yes"),
            (canceller("number in orders"), "an order that has shipped"),
            (canceller("at_first.get(number) == 'waiting'"), "while its card was waiting"),
            (canceller("orders[number]['status'] == 'waiting'"), "raised an exception"),
            (canceller(WAITING, refusal="Done."), "whether or not"),
            (canceller("number in orders and orders[number]['status'] != 'shipped'"), "being packed"),
            (canceller("orders.get(number, {}).get('status') in ('waiting', 'cancelled')"), "whether or not"),
        ],
    },
    "shop_guard": {
        "right": [guard("None if owner == customer else {'error': f'You have no order {number}.'}")],
        "wrong": [
            (guard("'No.' if owner and owner != customer else None"), "in quotes"),
            (guard("None if owner == customer else 'Not yours.' if owner else 'Unknown.'"), "same words"),
            (guard("owner == customer"), "Return None"),
            (guard("'No.' if call.name == 'find_order' and owner != customer else None"), "with cancel_order"),
            (guard("None if owner == customer else False"), "a sentence"),
            (guard(f"None if owner == customer and {WAITING} else 'No.'"), "own order 71"),
            (guard("None if owner == customer and 'order' in call.name else 'No.'"), "For a_new_tool"),
        ],
    },
    "shop_team": {
        "right": [shop()],
        "wrong": [
            (shop(orders="'Order: {order}'"), "Use a Template"),
            (shop(orders="Template('Order: {orders}')"), "Did you mean order?"),
            (shop(policy="'Answer from {HANDBOOK}'"), "text of HANDBOOK"),
            (shop(policy="'Returns are accepted within 30 days.'"), "text of HANDBOOK"),
            (shop() + "made = make_team([]).handoffs[0]" + shop().replace("desks = [", "desks = [made] or ["), "share"),
            (shop(root="tools=order_tools"), "Reception has the tools"),
            (shop(described="None"), "handoff_description"),
        ],
    },
    "shop_router": {
        "right": [router(DESKS, f"[*{DESKS}, UNCLEAR]")],
        "wrong": [
            (router("['Orders', 'Policy']", "[]"), "The desks need"),
            (router(DESKS, DESKS), "of 'unclear'"),
            (router(DESKS, "['order']"), "not an intent"),
            (router(DESKS, DESKS, "('Hello', intent)"), "is a pair"),
        ],
    },
    "shop_session": {
        "right": [session("RoutedTeam(root, router, store=store, variables=Visit, id='customer-' + customer)")],
        "wrong": [
            (session("RoutedTeam(root, router, Visit, store)"), "Dev was shown"),
            (session("RoutedTeam(root, router, Visit, id=customer)"), "empty conversation"),
            (session("RoutedTeam(root, router, store=store, id=customer)"), "Pass Visit"),
            (session("AgentConversation(root, Visit, store, customer)"), "no router"),
        ],
    },
    "shop_assembled": {
        "right": [wiring("attach(agent, before_tool=guard)"), wiring("attach(agent, before_tool=guard)", OWN_PARTS)],
        "wrong": [
            (wiring("attach(root, before_tool=guard)"), "saw Dev's order"),
            (wiring("attach(agent, after_tool=lambda context, call, _: guard(context, call))"), "not after"),
            (wiring("attach(agent, before_tool=guard)", "import copy; orders = copy.deepcopy(orders)"), "her own"),
            (wiring("attach(agent, before_tool=guard)").replace("finder(orders)", f"finder({COPY})"), "could not find"),
        ],
    },
    "hide_addresses": {
        "right": [HIDING],
        "wrong": [
            (HIDING.replace(" + [router.agent]", ""), "a model too"),
            (HIDING.replace("members(root)", "[root]"), "Every agent"),
            (HIDING.replace(", re.I", ""), "any capitals"),
            (HIDING.replace("    def clean", f"    orders = {COPY}\n    def clean"), "That order is new"),
            (HIDING.replace("map(re.escape, known)", "known"), "see re.escape"),
            (HIDING.replace("key=lambda each: -len(each)", "reverse=True"), "longest address first"),
            (HIDING.replace("-len", "len"), "longest address first"),
            (HIDING.replace("is str", "is str and key == 'content'"), "Clean every item"),
            (HIDING.replace("=clean", "=clean, before_tool=[]"), "guard no longer runs"),
        ],
    },
}
