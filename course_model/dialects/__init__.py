"""How other models' servers depart from the standard: in their replies, the settings they take, and their errors."""
