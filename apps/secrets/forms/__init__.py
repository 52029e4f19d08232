"""The admin's forms. They only parse: the actions decide."""
