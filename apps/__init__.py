"""The Django apps, which store what the engine works out and serve it."""
