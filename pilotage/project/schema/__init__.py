"""The documents of a project, as pydantic models. Field descriptions become the help that editors show.

Both eras of Kustodian share one `apiVersion`, so each model takes the fields of both.
"""
