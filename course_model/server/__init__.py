"""The model as a web service.

routes, request_checks   what it answers, and what it turns away
process                  the program that loads the model and listens
launcher                 starts and stops that program, for a client
discovery                how a client learns that one is running, and where
"""
