def home(field="home_city: str | None = None", saving="setattr(wrapper.context, 'home_city', city.strip())"):
    return f"""
@dataclass
class Profile:
    username: str | None = None
    {field}

@function_tool
def update_home_city(wrapper: RunContextWrapper[Profile], city: str) -> str:
    {saving}
    return "Saved."
"""


def reception(text, kind="Template"):
    return f"""
def make_reception():
    return Agent("Reception", instructions={kind}({text!r}), tools=[update_username], handoffs=[Agent("Forecaster")])
"""


def thermometer(unit="Literal['C', 'F']", scale="run.context.unit", instructions="lambda run, _: run.context.unit"):
    return f"""
from typing import Literal

def make_thermometer():
    def set_unit(run: RunContextWrapper[Preferences], unit: {unit}):
        run.context.unit = unit

    def get_temperature(run: RunContextWrapper[Preferences], city: str):
        return CELSIUS[city] if {scale} == "C" else CELSIUS[city] * 1.8 + 32

    return Agent("T", instructions={instructions}, tools=[function_tool(set_unit), function_tool(get_temperature)])
"""


MENDED = "Greet {username|the visitor}. Use {@TOOL:update_username}, or ask {@AGENT: Forecaster}."

ANSWERS = {
    "remember_home": {
        "right": [home()],
        "wrong": [
            (home(field="home_city = None"), "only if it has a type"),
            (home(field="home_city: str = 'London'"), "expected None"),
            (home(saving="wrapper.home_city = city"), "Set it on wrapper.context"),
            (home(saving="Profile.home_city = city"), "Set it on wrapper.context"),
        ],
    },
    "mend_references": {
        "right": [reception(MENDED)],
        "wrong": [
            (reception(MENDED.replace("@AGENT", "@TOOL")), "not among its tools"),
            (reception("Greet {username}. Use update_username, or ask Forecaster."), "never checked"),
            (reception(MENDED, "str"), "plain string"),
        ],
    },
    "choose_a_unit": {
        "right": [thermometer()],
        "wrong": [
            (thermometer(unit="str"), "Save nothing but C or F"),
            (thermometer(unit="str").replace("run.context.unit = ", "if unit in 'CF': run.context.unit = "), "'CF'"),
            (thermometer(scale="'C'"), "I expected 77"),
            (thermometer(instructions="'The unit is {unit}.'"), "same for both units"),
        ],
    },
}
