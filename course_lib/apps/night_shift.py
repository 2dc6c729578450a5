"""A bookshop's team with three bugs planted in it, for lesson 12. Find them with the timeline before you read on."""

import asyncio
import json
from typing import Any

from agents import Agent, function_tool, handoff


def night_shift(orders: dict[int, str], refunds: list[int]) -> Agent[Any]:
    """Lesson 12's bookshop team, with three bugs to find. It works on these `orders`, and adds to `refunds`."""
    saved = json.loads(json.dumps(orders))

    @function_tool
    async def order_status(number: int) -> str:
        """Look up where an order is."""
        return f"Order {number} is {saved[number]}."

    @function_tool
    async def cancel_order(number: int) -> str:
        """Cancel an order and refund it."""
        if orders.get(number) != "waiting":
            return f"Order {number} cannot be cancelled."
        await asyncio.sleep(0)  # Stands for a call to the bank.
        refunds.append(number)
        orders[number] = "cancelled"
        return f"Order {number} is cancelled."

    sales = Agent[Any](name="Sales", instructions="You recommend books.")
    complaints = Agent[Any](name="Complaints", instructions="You put mistakes right.")
    return Agent(
        name="Desk",
        instructions="You work at a bookshop's order desk. Reply in one short sentence.",
        tools=[order_status, cancel_order],
        handoffs=[
            handoff(complaints, tool_name_override="transfer_to_sales"),
            handoff(sales, tool_name_override="transfer_to_complaints"),
        ],
    )
