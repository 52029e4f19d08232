"""The engine: plain typed Python that imports no Django."""
