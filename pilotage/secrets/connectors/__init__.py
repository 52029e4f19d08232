"""The secret stores that Pilotage reads. A class with a `name` in any module here is a connector type."""
