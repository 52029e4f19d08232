"""The rules that one field alone cannot show to be broken.

They run on whatever could be read of a project, and keep quiet about anything that a reported fault may explain.
"""
