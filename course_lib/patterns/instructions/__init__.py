"""An agent's instructions, as templates and as structured XML."""
