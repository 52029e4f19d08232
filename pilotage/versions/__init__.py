"""Which versions an image or a chart has, and which of them to move to."""
