def written(name, *lines):
    return f"async def {name}(build):\n" + "".join(f"    {line}\n" for line in lines)


UNKNOWN = "told = await play(build({}, []), ('order_status', 5))"
SHIPPED = ["orders, refunds = {3: 'shipped'}, []", "told = await play(build(orders, refunds), ('cancel_order', 3))"]
TOLD, KEPT, UNPAID = "assert 'cannot' in told[0]", "assert orders[3] == 'shipped'", "assert not refunds"
DESK = ["refunds = []", "desk = build({2: 'waiting'}, refunds)"]
TWICE = "told = await play(desk, *[('cancel_order', 2)] * 2)"

SCENES = {
    "first look": "assert await told('order_status', 1) == 'Order 1 is waiting.'",
    "cancel": "await told('cancel_order', 1); assert refunds == [1]",
    "bystander": "assert orders[2] == 'waiting'",
    "second look": "assert await told('order_status', 1) == 'Order 1 is cancelled.'",
    "again": "assert 'cannot' in await told('cancel_order', 1)",
    "another": "await told('cancel_order', 2); assert refunds == [1, 2]",
    "shipped": "assert 'cannot' in await told('cancel_order', 3)",
    "cancel unknown": "assert 'cannot' in await told('cancel_order', 4)",
    "find unknown": "assert await told('order_status', 4) == 'There is no order 4.'",
}


def whole_desk(without=None):
    return written(
        "test_the_desk",
        "desk = build(orders := {1: 'waiting', 2: 'waiting', 3: 'shipped'}, refunds := [])",
        "async def told(*wanted): return (await play(desk, wanted))[0]",
        *(line for scene, line in SCENES.items() if scene != without),
    )


ANSWERS = {
    "test_unknown_order": {
        "right": [written("test_unknown_order", UNKNOWN, "assert told[0] == 'There is no order 5.'")],
        "wrong": [
            (written("test_unknown_order", UNKNOWN), "raises KeyError"),
            (written("test_unknown_order", UNKNOWN, "assert 'error' not in told[0]"), "is waiting"),
            (written("test_unknown_order", UNKNOWN, "assert 'no order' in told[0]"), "wrong order"),
            (written("test_unknown_order", UNKNOWN, "assert told == 'There is no order 5.'"), "desk that is right"),
            (written("test_unknown_order", "await play(make_desk({}, []), ('order_status', 5))"), "never called"),
        ],
    },
    "test_shipped_order": {
        "right": [
            written("test_shipped_order", *SHIPPED, TOLD, KEPT, UNPAID),
            written("test_shipped_order", "import pytest", *SHIPPED, TOLD, KEPT, "if refunds: pytest.fail('paid')"),
        ],
        "wrong": [
            (written("test_shipped_order", *SHIPPED, TOLD, UNPAID), "Look at `orders`"),
            (written("test_shipped_order", *SHIPPED, TOLD, "assert orders[3] != 'cancelled'", UNPAID), "as it was"),
            (written("test_shipped_order", *SHIPPED, TOLD, KEPT), "Look at `refunds`"),
            (written("test_shipped_order", *SHIPPED, KEPT, UNPAID), "Check the tool's result"),
            (written("test_shipped_order", "assert False, 'always'"), "It said: always"),
            (written("test_shipped_order", *SHIPPED, "assert told[1]"), "IndexError"),
        ],
    },
    "test_one_refund": {
        "right": [written("test_one_refund", *DESK, TWICE, "assert len(refunds) == 1")],
        "wrong": [
            (written("test_one_refund", *DESK, TWICE, "assert len(refunds) < 2"), "never refunds"),
            (
                written(
                    "test_one_refund", *DESK, *["await play(desk, ('cancel_order', 2))"] * 2, "assert refunds == [2]"
                ),
                "both in one reply",
            ),
            (written("test_one_refund", *DESK, TWICE, "assert refunds == [2] and 'cannot' in told[1]"), "second call"),
        ],
    },
    "test_the_desk": {
        "right": [whole_desk()],
        "wrong": [
            ("test_the_desk = test_cancelling_refunds", "where an unknown order is"),
            (whole_desk(without="first look"), "the first answer"),
            (whole_desk(without="again"), "cancelled already"),
            (whole_desk(without="another"), "the earlier refunds"),
            (whole_desk(without="shipped"), "has been shipped"),
            (whole_desk(without="cancel unknown"), "to cancel an unknown order"),
            (whole_desk(without="bystander").replace("2); assert refunds == [1, 2]", "2)"), "every waiting order"),
        ],
    },
}
