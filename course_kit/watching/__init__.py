"""`--xray`: what each turn sent to the model, in the terminal or beside the chat page."""
